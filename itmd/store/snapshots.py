"""A model's arrays on disk. They can always be built again from the store."""

from __future__ import annotations

import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


def save(path: Path, recipe: str, arrays: Arrays) -> None:
    """Swap the file whole. The caller is the only one that saves to this path just now."""
    for leftover in path.parent.glob(f"{path.name}.*.draft"):
        leftover.unlink()
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", suffix=".draft", delete=False) as draft:
        try:
            np.savez(draft, allow_pickle=False, _recipe=recipe, **arrays)
            draft.flush()
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def load(path: Path, recipe: str) -> Arrays | None:
    """None if it is missing, damaged (the archive has checksums) or from another recipe."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if str(archive["_recipe"]) != recipe:
                return None
            return {name: archive[name] for name in archive.files if name != "_recipe"}
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None
