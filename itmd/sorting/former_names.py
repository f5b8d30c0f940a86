"""Lets the config go on naming a folder by the name that it had before it, or a parent of it, was renamed."""

from __future__ import annotations

from collections.abc import Callable

from itmd.config.schema import FolderSettings
from itmd.folders import Role, loose_spelling, role_of, with_parents
from itmd.sorting.folder_tree import FolderTree
from itmd.store.folders import Folder

Configured = Callable[[str], FolderSettings | None]  # what the config says under exactly that name


def renamed(known: FolderTree, typed: str) -> Folder | None:
    """The folder that once had this whole name, or else these last levels, unless it has been deleted."""
    folder = _once_called(known, typed)
    return folder if folder and not _is_thrown_away(folder) else None


def deleted(known: FolderTree, typed: str) -> Folder | None:
    """The folder that once had this name, and that a mail client has deleted by moving it below Trash or Junk."""
    folder = _once_called(known, typed)
    return folder if folder and _is_thrown_away(folder) else None


def followed_settings(known: FolderTree, configured: Configured) -> dict[str, FolderSettings]:
    """The settings that folders have under a former name, by their name now."""
    moved = [folder for folder in known.by_name.values() if folder.former_names]
    levels, followed = with_parents(known.by_name) if moved else set(), {}
    for folder in moved:
        for former in folder.former_names:  # the latest counts
            if settings := _settings_under(former, levels, configured):
                followed[folder.name] = settings
    return followed


def _settings_under(former: str, levels: set[str], configured: Configured) -> FolderSettings | None:
    if settings := configured(former):
        # A new folder that has taken the name gets the settings. What holds itmd back goes on applying to both.
        return FolderSettings(role=settings.role, fill=settings.fill) if former in levels else settings
    # A folder that was moved out of its parent leaves the parent's role behind. One whose parent was renamed doesn't.
    parents = {parent: configured(parent) for parent in with_parents([former]) - levels}
    role = role_of(former, {parent: found.role for parent, found in parents.items() if found and found.role})
    return FolderSettings(role=role) if role is not role_of(former, {}) else None


def _once_called(known: FolderTree, typed: str) -> Folder | None:
    wanted = loose_spelling(typed)
    names = [(loose_spelling(name), folder) for folder in known.by_name.values() for name in folder.former_names]
    if whole := [folder for name, folder in names if name == wanted]:
        return max(whole, key=lambda folder: folder.id)
    by_end = {folder.id: folder for name, folder in names if name.endswith(f"/{wanted}")}
    return next(iter(by_end.values())) if len(by_end) == 1 else None


def _is_thrown_away(folder: Folder) -> bool:
    """Whether the folder was moved below Trash or Junk, rather than being one of those under a new name."""
    bins = (Role.TRASH, Role.JUNK)
    return folder.role in bins and "/" in folder.name and role_of(folder.former_names[0], {}) not in bins
