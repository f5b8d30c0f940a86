"""Directories of labelled files. A file's label is the directory that it is in."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from itmd.config.schema import HtmlWeights
from itmd.errors import InputError, ItmdError
from itmd.message.batch import read_terms
from itmd.model.data import Ids
from itmd.terms import WORD_FIELDS, Documents, Field

MAILDIR_PARTS = ("cur", "new")
LAYOUT = "Give a directory that holds one directory of files for each label."


@dataclass(frozen=True)
class Corpus:
    """The pool, which questions are about, followed by the test set if there is one."""

    paths: Sequence[Path]
    documents: Documents
    labels: Ids  # positions in `folders`
    folders: Sequence[str]
    pool_size: int

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def words(self) -> Ids:
        """The keys of the pool's words, ascending."""
        terms = self.documents.terms[: self.documents.offsets[self.pool_size]]
        return np.unique(terms["key"][np.isin(terms["field"], WORD_FIELDS)]).astype(np.int64)

    @cached_property
    def _columns(self) -> Ids:
        """For each term, its place in `words`, or one past them."""
        keys, places = np.unique(self.documents.terms["key"], return_inverse=True)
        return np.where(np.isin(keys, self.words), np.searchsorted(self.words, keys), len(self.words))[places]

    def bag_of_words(self, subject_weight: float, html: HtmlWeights) -> sparse.csr_array:
        """Files by `words`, each occurrence counted by the weight of its place (Balog 2004, section 2.3)."""
        weights = np.zeros(max(Field) + 1)
        weights[[Field.BODY, Field.ATTACHMENT, Field.SUBJECT]] = 1, 1, subject_weight
        # The body has counted these once already.
        weights[[Field.TITLE, Field.H1, Field.H2, Field.LINK]] = np.array([html.title, html.h1, html.h2, html.a]) - 1
        terms = self.documents.terms
        entries = terms["count"] * weights[terms["field"]], self._columns, self.documents.offsets
        counts = sparse.csr_array(entries, (len(self), len(self.words) + 1))[:, :-1]
        counts.sum_duplicates()
        return counts.maximum(0)


def read_corpus(pool: Sequence[Path], test: Path | None, warn: Callable[[str], None]) -> Corpus:
    """Read labelled files, by label and name. Those that can't be read are left out, with a warning."""
    roots = [*pool, *([test] if test else [])]
    listed = [(index, label, path) for index, root in enumerate(roots) for label, path in _labelled_files(root, warn)]
    _refuse_overlap(roots)
    kept, packed, faults = [], [], []
    for entry, terms in zip(listed, read_terms(path for _, _, path in listed), strict=True):
        if isinstance(terms, ItmdError):
            faults.append(terms)
        else:
            kept.append(entry)
            packed.append(terms)
    if faults:
        warn(f"Left out {len(faults):,} of {len(listed):,} files. The first: {faults[0]}")
    if empty := set(range(len(roots))) - {index for index, _, _ in kept}:
        raise InputError(f"{roots[min(empty)]} has no labelled file that can be read. {LAYOUT}")

    sources, names, paths = zip(*kept, strict=True)
    pool_size = sum(index < len(pool) for index in sources)
    if len(set(names[:pool_size])) < 2:
        raise InputError(f"Every file in {pool[0]} has the label {names[0]!r}, so there is nothing to learn. {LAYOUT}")
    if unknown := set(names[pool_size:]) - set(names[:pool_size]):
        if unknown == set(names[pool_size:]):
            raise InputError(f"{test} has none of the labels of {pool[0]}. Give both the same directories.")
        warn(f"Only the test set has the label {min(unknown)!r}. Files with such labels count as wrong.")
    folders, labels = np.unique(names, return_inverse=True)
    return Corpus(paths, Documents.unpack(packed), labels, folders.tolist(), pool_size)


def _refuse_overlap(roots: Sequence[Path]) -> None:
    for index, root in enumerate(roots):
        for other in roots[:index]:
            if root.resolve().is_relative_to(other.resolve()) or other.resolve().is_relative_to(root.resolve()):
                raise InputError(f"{root} and {other} share files. Give directories that lie apart.")


def _labelled_files(root: Path, warn: Callable[[str], None]) -> Iterator[tuple[str, Path]]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Can't read {error.filename}: {error.strerror}. {LAYOUT}")

    seen: set[Path] = set()
    for name, children, files in os.walk(root, onerror=refuse, followlinks=True):
        directory = Path(name)
        if directory.resolve() in seen:  # by a link
            children.clear()
            continue
        seen.add(directory.resolve())
        paths = [directory / file for file in files]
        if _is_maildir(directory):
            paths = [path for part in MAILDIR_PARTS for path in (directory / part).iterdir()]
            children[:] = set(children) - {*MAILDIR_PARTS, "tmp"}
        children[:] = sorted(child for child in children if not child.startswith(".") or _is_maildir(directory / child))
        paths = sorted(path for path in paths if not path.name.startswith(".") and path.is_file())
        if directory != root:
            yield from ((directory.relative_to(root).as_posix().removeprefix("."), path) for path in paths)
        elif paths and children:
            warn(f"Left out the files directly in {root}, such as {paths[0].name}: they have no label.")


def _is_maildir(directory: Path) -> bool:
    return all((directory / part).is_dir() for part in MAILDIR_PARTS)
