"""Failures that the user can do something about. Each message names the cause and the next step."""


class ItmdError(Exception):
    """Shown as it is, without a traceback."""


class ConfigError(ItmdError):
    """The config file is missing or wrong."""


class InputError(ItmdError):
    """An id, a folder name or a file that the user gave is wrong."""


class StoreError(ItmdError):
    """itmd's own data can't be read or written."""


class ConnectorError(ItmdError):
    """A mailbox, feed or server can't be used now. The same work may succeed later."""


class LoginError(ConnectorError):
    """The server refused the credentials, or they could not be read."""


class RefusedError(ConnectorError):
    """The connection is fine, but this one request was refused and changed nothing."""


class UnreadableMessageError(ItmdError):
    """A message is past a limit, or can't be parsed."""
