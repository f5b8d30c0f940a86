"""What an experiment is, and how a batch file describes one. docs/lab.md explains every key."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType, defstruct, field, structs

from itmd.config.reading import read_toml
from itmd.config.schema import HtmlWeights, Learning, Positive, Section, Text, Weight
from itmd.errors import ConfigError
from itmd.lab.choices import MAX_REPEATS, First, ModelName, Questions, Unlabelled

MAX_CURVES = 200

Natural = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]

_DAEMON = Learning()


class Method(Section, frozen=True, kw_only=True):
    """One way to learn. What is None is left to the model: the daemon's own choice, or the papers' baseline."""

    model: ModelName = "blend"
    labels: tuple[Positive, ...] = ()
    round_size: Positive | None = None
    first: First | None = None
    questions: Questions | None = None
    unlabelled: Unlabelled = "none"
    unlabelled_count: Natural = 10_000
    em_weight: Share = 1
    keywords: dict[str, tuple[Text, ...]] = field(default_factory=dict)
    representative_words: Natural = 0
    keyword_weight: Weight = 10
    subject_weight: Weight = _DAEMON.subject_weight
    html_weights: HtmlWeights = _DAEMON.html_weights
    min_frequency: Positive = _DAEMON.min_frequency
    max_frequency: Positive | None = _DAEMON.max_frequency
    max_words: Positive | None = _DAEMON.max_words
    boosting_rounds: Positive = _DAEMON.boosting_rounds
    uses_per_word: Positive = 1
    repeats: Annotated[int, Meta(ge=1, le=MAX_REPEATS)] = 1
    seed: Natural = 0

    @property
    def from_papers(self) -> bool:
        return self.model.startswith("paper-")


def _optional_keys(name: str, types: Mapping[str, Any]) -> type[Struct]:
    return defstruct(name, [(key, kind | UnsetType, UNSET) for key, kind in types.items()], bases=(Section,))


if TYPE_CHECKING:
    Changes = Section
    Curve = Section
    Grid = Section
else:  # the same keys as a method, each of which may be left out
    _TYPES = {key.name: key.type for key in structs.fields(Method)}
    Changes = _optional_keys("Changes", _TYPES)
    Curve = _optional_keys("Curve", _TYPES | {"name": Text})
    Grid = _optional_keys(
        "Grid", {key: Annotated[tuple[kind, ...], Meta(min_length=1)] for key, kind in _TYPES.items()}
    )


class Published(Section, frozen=True, kw_only=True):
    """Someone else's figures, to draw beside ours."""

    source: Text
    labels: tuple[Positive, ...]
    accuracy: dict[str, tuple[Share, ...]]


class BatchFile(Section, frozen=True, kw_only=True):
    title: Text | None = None
    settings: Changes = Changes()
    curves: tuple[Curve, ...] = ()
    grid: Grid = Grid()
    published: Published | None = None


@dataclass(frozen=True)
class Experiment:
    name: str  # of its result files
    title: str
    curves: Mapping[str, Method]
    published: Published | None = None


def load_experiment(path: Path | None, overrides: Mapping[str, Any]) -> Experiment:
    """Each curve of a batch file at each point of its grid; without a file, one curve. `overrides` win over all."""
    batch, where = (read_toml(path, BatchFile), f"{path}: ") if path else (BatchFile(), "")
    if path and batch == BatchFile():
        raise ConfigError(f"{path} describes no experiment. Give it [settings], [[curves]] or a [grid].")
    grid = {key: values for key, values in _given(batch.grid).items() if key not in overrides}
    if max(1, len(batch.curves)) * math.prod(map(len, grid.values())) > MAX_CURVES:
        raise ConfigError(f"{where}that makes more than {MAX_CURVES} curves. Split it into several files.")

    curves = []
    for curve, values in product(batch.curves or [Curve()], product(*grid.values())):
        changes, point = _given(curve), dict(zip(grid, values, strict=True))
        title = changes.pop("name", None) or _describe({key: changes[key] for key in changes if key not in overrides})
        if both := changes.keys() & point.keys():
            raise ConfigError(f"{where}{min(both)} is set both in a curve and in [grid]. Keep one of them.")
        method = Method(**_given(batch.settings) | changes | point | dict(overrides))
        name = ", ".join(filter(None, [title, _describe(point)])) or method.model
        if fault := _fault(method):
            raise ConfigError(f"{where}in the curve {name!r}, {fault}")
        curves.append((name, method))

    for name, count in Counter(name for name, _ in curves).items():
        if count > 1:
            raise ConfigError(f"{where}{count} curves are called {name!r}. Give each a name or settings of its own.")
    if batch.published:
        for name, figures in batch.published.accuracy.items():
            if len(figures) != len(batch.published.labels):
                raise ConfigError(f"{where}give the published curve {name!r} one figure for each of published.labels.")
    stem = path.stem if path else "simulation"
    return Experiment(stem, batch.title or stem, dict(curves), batch.published)


def _given(table: Section) -> dict[str, Any]:
    return {key: value for key, value in structs.asdict(table).items() if value is not UNSET}


def _describe(changes: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {_spell(value)}" for key, value in changes.items())


def _spell(value: Any) -> str:
    if isinstance(value, HtmlWeights):
        value = structs.astuple(value)
    if isinstance(value, dict):
        value = tuple(value.values()) or "none"
    if isinstance(value, tuple):
        return "/".join(map(_spell, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def _fault(method: Method) -> str | None:
    """Why these settings can't be honoured together."""
    if any(earlier >= later for earlier, later in pairwise(method.labels)):
        return "labels must rise: each is the total so far, as in 100, 200, 400."
    if method.max_frequency is not None and method.max_frequency < method.min_frequency:
        return "max_frequency is below min_frequency, which leaves no word. Swap them."
    if method.unlabelled != "none" and method.model != "paper-naive-bayes":
        return f"unlabelled {method.unlabelled!r} needs the model 'paper-naive-bayes', not {method.model!r}."
    if method.from_papers and method.questions in ("gmf-diverse", "margin"):
        return f"questions {method.questions!r} is not in the papers. Use it with a daemon's model, such as 'blend'."
    for key in ("uses_per_word", "keyword_weight"):
        if not method.from_papers and getattr(method, key) != getattr(Method(), key):
            return f"{key} needs one of the papers' models, not {method.model!r}."
    if method.model == "paper-boostexter" and (method.keywords or method.representative_words):
        return "keywords change counts, which 'paper-boostexter' does not see. Use another model."
    return None
