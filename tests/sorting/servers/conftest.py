from tests.support.accounts import new_account, shared_dovecot  # noqa: F401
