from itmd.sorting.account import Account
from itmd.sorting.doubts import holds
from itmd.sorting.doubts import succession_notes as folder_notes

__all__ = ["folder_notes", "on_hold"]


def on_hold(account: Account) -> dict[int, str]:
    return {folder: hold.reason for folder, hold in holds(account).items()}
