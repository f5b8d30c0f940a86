"""What the benchmarks of filing share: finding a corpus's mailboxes, and the table of scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean

MANY_MOVES = 50  # a mailbox's precision means little below this
HEADING = "| mail | user | accuracy | filed | right | right in the worst mailbox | forecast |\n" + "|---" * 7 + "|"


@dataclass(frozen=True)
class Score:
    messages: int = 0
    fileable: int = 0  # of those, how many belong in a folder
    guessed: int = 0  # of those, with the right best guess
    filed: int = 0  # of those, moved
    moves: int = 0  # all moves, of mail that belongs in the inbox too
    right: int = 0  # of those, to the right folder
    expected: float = 0  # how many moves `status` foretold

    def __add__(self, other: Score) -> Score:
        return Score(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def row(mail: str, user: str, scores: Mapping[str, Score]) -> str:
    """A row of the table for these mailboxes. Accuracy is their mean, and the rest is pooled."""
    whole = sum(scores.values(), Score())
    accuracy = fmean(score.guessed / max(1, score.fileable) for score in scores.values())
    precisions = [(score.right / score.moves, name) for name, score in scores.items() if score.moves >= MANY_MOVES]
    worst = "{:.3f} ({})".format(*min(precisions)) if precisions and len(scores) > 1 else ""
    right = f"{whole.right / whole.moves:.3f}" if whole.moves else ""
    filed = whole.filed / max(1, whole.fileable)
    forecast = f"{whole.expected / whole.moves:.2f}" if whole.expected and whole.moves else ""
    return f"| {mail} | {user} | {accuracy:.3f} | {filed:.3f} | {right} | {worst} | {forecast} |"


def mailboxes_in(corpus: Path) -> list[Path]:
    """The corpus if it is one mailbox, whose folders hold files, and otherwise the mailboxes in it."""
    children = sorted(child for child in corpus.iterdir() if child.is_dir())
    holds_files = any(path.is_file() for child in children for path in child.iterdir())
    return [corpus] if holds_files or (corpus / "train").is_dir() else children
