"""How a new folder must be spelled on the disk, so that the Maildir's other programs see it.

The folders that are there show it. Where they don't, and a wrong guess would keep mail from the server, itmd refuses.
"""

from __future__ import annotations

import os
from collections import Counter
from enum import Enum
from pathlib import Path

from itmd.connectors.maildir.layout import KMAIL_SUFFIX, SUBDIRECTORIES, Layout, Style
from itmd.connectors.maildir.names import printable
from itmd.connectors.maildir.sync_tools import SyncTool, mbsync_subfolders
from itmd.errors import RefusedError
from itmd.folders import INBOX, from_utf7, is_domain, to_utf7, with_parents

_MAX_NAME_BYTES = 255
_MBSYNC_STYLES = {"verbatim": Style.NESTED, "legacy": Style.LEGACY, "maildir++": Style.MAILDIR_PLUS}
_KMAIL_FOLDERS = {"inbox", "outbox", "sent-mail"}  # it makes these for everyone
_OR_SHOW_ONE = "Or make this folder on the server and sync; from then on itmd can tell."


class Encoding(Enum):
    UTF7 = "modified UTF-7"
    UTF8 = "UTF-8"


def with_servers_prefix(layout: Layout, folder: str) -> str:
    """Some servers take new folders only below INBOX, and a sync tool then shows all their folders there."""
    tool = layout.sync_tool
    if not tool or folder.partition("/")[0] in with_parents(layout.folders):
        return folder
    others = {name: path for name, path in layout.folders.items() if name != INBOX}
    below = {name for name in others if name.startswith(f"{INBOX}/")}
    is_prefixed = below and all(tool.has_passed_over(others[name]) for name in others.keys() - below)
    return f"{INBOX}/{folder}" if is_prefixed else folder


def directories_for(layout: Layout, folder: str) -> list[Path]:
    """The directories to make into folders, this folder's last. `RefusedError` if its name can't be spelled."""
    levels = folder.split("/")
    if any(not level or level.startswith(".") or "\0" in level or printable(level) != level for level in levels):
        raise RefusedError(f"{folder!r} has a level that is empty, hidden or not text. Write it like Taxes/2027.")
    style = _style_for(layout, folder)
    if "." in folder:
        _check_dot(layout, style, folder)

    # offlineimap makes the parents on the server, and its run then fails if they are missing here.
    needs_parents = style in (Style.KMAIL, Style.LEGACY) or layout.sync_tool is SyncTool.OFFLINEIMAP
    path, made, old_levels = layout.root, [], with_parents(layout.folders)
    fitting = (style,) if style is Style.MAILDIR_PLUS else (style, None)
    for depth, level in enumerate(levels, 1):
        name = "/".join(levels[:depth])
        known = layout.folders.get(name)  # the disk may spell it in another way
        if known and known != layout.root and layout.styles.get(known) in fitting:
            path = known
        else:
            path = _child(layout, style, path, _encoded(layout, style, level))
            if name == folder or (needs_parents and name not in old_levels):
                made.append(path)
    if reserved := set(path.relative_to(layout.root).parts).intersection(SUBDIRECTORIES):
        raise RefusedError(f"A Maildir keeps the name {min(reserved)!r} for itself. Try {min(reserved).title()!r}.")
    if any(len(os.fsencode(part)) > _MAX_NAME_BYTES for part in path.parts):
        raise RefusedError(f"{folder!r} is too long for a directory's name. Choose a shorter one.")
    return made


def why_out_of_sync(layout: Layout, path: Path) -> str | None:
    """Say so if the sync tool can't carry this folder to the server, so that mail moved there would leave it."""
    is_nested = layout.styles.get(path) is Style.NESTED
    spelled = printable(str(path.relative_to(layout.root)))
    if not (is_nested or not spelled.isascii()) or not (tool := layout.sync_tool):
        return None
    right = spelled
    is_unseen = is_nested and tool is SyncTool.OFFLINEIMAP and not layout.offlineimap_nests
    # An empty one may yet be offlineimap's own, with `sep = /`, unless other folders are joined with dots.
    if is_unseen and (tool.has_passed_over(path) or not all(map(is_domain, layout.dotted_names))):
        right = right.replace("/", ".")
    if not spelled.isascii() and _encodings_shown(layout) == {Encoding.UTF7}:
        right = to_utf7(right)
    if right == spelled:
        return None
    return (
        f"{tool} can't sync {printable(str(path))}, so mail that is filed there leaves the server. "
        f"Rename that directory to {right}, and sync."
    )


def _check_dot(layout: Layout, style: Style, folder: str) -> None:
    advice = f"Try {folder.replace('.', '-')!r}."
    if style in (Style.MAILDIR_PLUS, Style.DOTTED):
        raise RefusedError(f"This Maildir separates folders with dots, so {folder!r} can't have one. {advice}")
    tool = layout.sync_tool
    if tool and all(tool.has_passed_over(path) for name, path in layout.folders.items() if "." in name):
        raise RefusedError(
            f"itmd can't tell whether the server separates folders with dots. If it does, {tool} can't sync "
            f"{folder!r}. {advice} {_OR_SHOW_ONE}"
        )


def _child(layout: Layout, style: Style, parent: Path, name: str) -> Path:
    if parent == layout.root:
        if style is not Style.MAILDIR_PLUS:
            return parent / name
        return parent / (_inbox_stem(layout) if name == INBOX else f".{name}")
    if style in (Style.MAILDIR_PLUS, Style.DOTTED):
        return parent.with_name(f"..{name}" if parent.name == ".." else f"{parent.name}.{name}")
    if style is Style.KMAIL:
        return parent.with_name(f".{parent.name}{KMAIL_SUFFIX}") / name
    return parent / (f".{name}" if style is Style.LEGACY else name)


def _inbox_stem(layout: Layout) -> str:
    """What Maildir++ puts before the name of a subfolder of the inbox. mbsync ignores .INBOX.A, and wants ..A."""
    if layout.sync_tool is SyncTool.MBSYNC:
        inherited = (path for path in layout.others if path.name.startswith(f".{INBOX}."))
        if not any(map(SyncTool.MBSYNC.has_synced, inherited)):
            return ".."
    return f".{INBOX}"


def _style_for(layout: Layout, folder: str) -> Style:
    tool = layout.sync_tool
    if layout.is_maildir_plus and (layout.others or tool is not SyncTool.MBSYNC):
        return Style.MAILDIR_PLUS
    if tool is SyncTool.OFFLINEIMAP:
        return Style.NESTED if layout.offlineimap_nests else Style.DOTTED
    if layout.is_dotted:
        return Style.DOTTED
    shown = Counter(
        style
        for path, style in layout.styles.items()
        if style is not Style.MAILDIR_PLUS and not (tool and tool.has_passed_over(path))
    )
    if shown:
        return Style.KMAIL if Style.KMAIL in shown else shown.most_common(1)[0][0]
    if tool is None:
        return Style.KMAIL if _KMAIL_FOLDERS.issubset(path.name for path in layout.others) else Style.NESTED
    if configured := _MBSYNC_STYLES.get(mbsync_subfolders(layout.root) or ""):
        return configured
    if "/" not in folder and layout.others:
        return Style.NESTED  # at the top, these styles agree
    raise RefusedError(
        f"itmd can't tell where mbsync would look for {folder!r}, since no folder shows it yet. "
        f"Set SubFolders for {layout.root} in ~/.mbsyncrc. {_OR_SHOW_ONE}"
    )


def _encoded(layout: Layout, style: Style, level: str) -> str:
    if to_utf7(level) == level:
        return level
    shown = _encodings_shown(layout)
    if len(shown) == 1:
        return to_utf7(level) if Encoding.UTF7 in shown else level
    # mbsync and Courier have changed from one to the other, and offlineimap has a setting for it.
    if program := layout.sync_tool or ("Courier" if os.path.lexists(layout.inbox / "courierimapuiddb") else None):
        raise RefusedError(
            f"itmd can't tell how {program} spells {level!r} on the disk, in UTF-8 or in modified UTF-7. "
            f"Choose a name in plain ASCII without &. {_OR_SHOW_ONE}"
        )
    is_served = style is Style.MAILDIR_PLUS or any(layout.root.glob("dovecot*"))
    return to_utf7(level) if is_served else level


def _encodings_shown(layout: Layout) -> set[Encoding]:
    """Those of the folders that are there. One that the sync tool has never dealt with shows nothing."""
    tool, shown = layout.sync_tool, set()
    for path, directories in layout.others.items():
        spelled = "/".join(directories).replace(".", "/")
        if from_utf7(spelled) != spelled:
            shown.add(Encoding.UTF7)
        elif not spelled.isascii() and not (tool and tool.has_passed_over(path)):
            shown.add(Encoding.UTF8)
    return shown
