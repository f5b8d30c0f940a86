"""Dataclasses as named arrays and back, so that a model can be saved without pickle."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Arrays = Mapping[str, NDArray[Any]]
NOT_SAVED = {"saved": False}  # as the metadata of a field that only saves time
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def flatten(value: Any, name: str) -> dict[str, NDArray[Any]]:
    """Every array and number within a value, each under its path from `name`."""
    if value is None:
        return {}
    parts: dict[Any, Any]
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value) if field.metadata != NOT_SAVED}
    elif isinstance(value, sparse.csr_array):
        return {f"{name}.{part}": np.asarray(getattr(value, part)) for part in _SPARSE_PARTS}
    elif isinstance(value, tuple):
        parts = {"count": len(value)} | dict(enumerate(value))
    elif isinstance(value, Mapping):
        return {f"{name}.pairs": np.array([(key, item) for key in value for item in value[key]], np.int64)}
    else:
        return {name: np.asarray(value)}
    return {key: array for part, item in parts.items() for key, array in flatten(item, f"{name}.{part}").items()}


def restore(kind: Any, arrays: Arrays, name: str, kinds: Mapping[str, type]) -> Any:
    """The inverse of `flatten`, for a value of type `kind`. A missing array raises KeyError.

    `kinds` has, by name, the type of each part that is declared only by a protocol.
    """
    kind = kinds.get(name, kind)
    if get_origin(kind) is UnionType:
        present = any(key == name or key.startswith(f"{name}.") for key in arrays)
        return restore(get_args(kind)[0], arrays, name, kinds) if present else None
    if isinstance(kind, type) and is_dataclass(kind):
        hints, saved = get_type_hints(kind), [field.name for field in fields(kind) if field.metadata != NOT_SAVED]
        return kind(**{part: restore(hints[part], arrays, f"{name}.{part}", kinds) for part in saved})
    if kind is sparse.csr_array:
        *entries, shape = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
        return sparse.csr_array(tuple(entries), tuple(shape))
    if get_origin(kind) is tuple:
        count = arrays[f"{name}.count"]
        return tuple(restore(get_args(kind)[0], arrays, f"{name}.{at}", kinds) for at in range(count))
    if get_origin(kind) is Mapping:
        keys, items = arrays[f"{name}.pairs"].reshape(-1, 2).T
        return {key: tuple(items[keys == key].tolist()) for key in keys.tolist()}
    return kind(arrays[name]) if kind in (int, float, bool) else arrays[name]
