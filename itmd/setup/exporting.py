"""Writes an account's labels, journal and pins as JSON lines and as CSV."""

from __future__ import annotations

import csv
import json
import re
from pathlib import Path

from itmd.config.schema import Config
from itmd.datadir import private_file
from itmd.sorting.account import Account
from itmd.store import exporting
from itmd.text import printable

# Where a spreadsheet would see a formula begin. Set to another language, it ends a cell at a semicolon.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""")


def export(config: Config, name: str, directory: Path) -> dict[Path, int]:
    """Write the files, and return the number of rows in each.

    Nothing is written before the first sync, since empty files would replace an earlier export.
    """
    if not config.paths.account(name).store.exists():
        return {}
    with Account(config, name) as account:
        return _write(account, directory) if account.folders.inboxes else {}


def _write(account: Account, directory: Path) -> dict[Path, int]:
    written: dict[Path, int] = {}
    for name in exporting.QUERIES:
        lines_path, sheet_path = (directory / f"itmd-{account.name}-{name}.{kind}" for kind in ("jsonl", "csv"))
        columns, rows = exporting.table(account.store, name)
        count = 0
        # Without the byte order mark, Excel takes UTF-8 for another encoding.
        with private_file(lines_path) as lines, private_file(sheet_path, "utf-8-sig") as sheet_file:
            sheet = csv.writer(sheet_file)
            sheet.writerow(columns)
            for row in rows:
                lines.write(json.dumps(dict(zip(columns, row, strict=True))) + "\n")
                sheet.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
                count += 1
        written |= {lines_path: count, sheet_path: count}
    return written


def as_text(cell: str) -> str:
    return _FORMULA.sub(r"\1'", printable(cell))
