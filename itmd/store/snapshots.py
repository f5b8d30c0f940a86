"""A model's arrays on disk. They can always be built again from the store."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np

from itmd.datadir import remove_drafts, replacing
from itmd.model.arrays import Arrays


def save(path: Path, signature: str, arrays: Arrays) -> None:
    """Swap the file whole. The caller is the only one that saves to this path just now."""
    remove_drafts(path)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, _signature=signature, **arrays)


def load(path: Path, signature: str) -> Arrays | None:
    """None if it is missing, damaged (the archive has checksums) or from another signature."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if str(archive["_signature"]) != signature:
                return None
            return {name: archive[name] for name in archive.files if name != "_signature"}
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None
