"""What the config says of each folder, under its name or under one that it had before it was renamed."""

from __future__ import annotations

from collections.abc import Mapping

from itmd.config.schema import FolderSettings
from itmd.folders import role_of, with_parents
from itmd.sorting.folder_tree import FolderTree, spelling


def followed_settings(known: FolderTree, written: Mapping[str, FolderSettings]) -> dict[str, FolderSettings]:
    """The settings that folders have under a former name, by their name now. `written` is by `spelling`."""
    followed = {}
    for folder in known.by_name.values():
        for former in folder.former_names:  # the latest counts
            if settings := _settings_under(former, known, written):
                followed[folder.name] = settings
    return followed


def _settings_under(former: str, known: FolderTree, written: Mapping[str, FolderSettings]) -> FolderSettings | None:
    if settings := written.get(spelling(former)):
        # A new folder that has taken the name gets the settings. What holds itmd back goes on applying to both.
        return FolderSettings(role=settings.role, fill=settings.fill) if known.has_level(former) else settings
    # A folder that was moved out of its parent leaves the parent's role behind. One whose parent was renamed doesn't.
    parents = {name: written.get(spelling(name)) for name in with_parents([former]) if not known.has_level(name)}
    role = role_of(former, {parent: found.role for parent, found in parents.items() if found and found.role})
    return FolderSettings(role=role) if role is not role_of(former, {}) else None
