"""Learning curves as figures, a CSV file and a plot."""

from __future__ import annotations

import csv
import importlib.util
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING

from itmd.errors import InputError
from itmd.lab.batch import Experiment
from itmd.lab.simulation import Measurement
from itmd.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

Curves = Mapping[str, Sequence[Measurement]]

FORMULA_STARTS = ("=", "+", "-", "@")
MARKERS = "os^Dv<>PX"  # one fewer than there are colours, so that pairs repeat late


@dataclass(frozen=True)
class CurvePoint:
    labels: int
    accuracy: float  # the mean of the repeats
    deviation: float | None  # their standard deviation
    repeats: int


def summarise(measurements: Sequence[Measurement]) -> list[CurvePoint]:
    by_labels: dict[int, list[float]] = {}
    for measurement in measurements:
        by_labels.setdefault(measurement.labels, []).append(measurement.accuracy)
    return [
        CurvePoint(labels, round(fmean(runs), 4), round(stdev(runs), 4) if len(runs) > 1 else None, len(runs))
        for labels, runs in by_labels.items()
    ]


def rows(experiment: Experiment, curves: Curves) -> Iterator[dict[str, object]]:
    for name, measurements in curves.items():
        for point in summarise(measurements):
            yield {"experiment": experiment.name, "curve": name, **asdict(point)}


def table(curves: Curves) -> list[str]:
    """Mean accuracy, with a line for each curve and a column for each number of labels."""
    cells = {name: {p.labels: f"{p.accuracy:.3f}" for p in summarise(runs)} for name, runs in curves.items()}
    columns = sorted({labels for row in cells.values() for labels in row})
    lines = [("", [f"{labels:,}" for labels in columns])]
    lines += [(name, [row.get(labels, "") for labels in columns]) for name, row in cells.items()]
    width = max(map(len, curves))
    return [name.ljust(width) + "".join(cell.rjust(8) for cell in row) for name, row in lines]


def write_csv(path: Path, curves: Curves) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["curve", "seed", "labels", "accuracy"])
        for name, measurements in curves.items():
            cell = printable(name).strip()
            cell = f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell
            writer.writerows([cell, each.seed, each.labels, f"{each.accuracy:.4f}"] for each in measurements)


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise InputError("Plots need matplotlib. Install itmd with its extra, 'itmd[plot]', or pass --no-plot.")


def write_plot(path: Path, experiment: Experiment, curves: Curves) -> None:
    """Means, in a band of one standard deviation. Published curves get a second panel, on the same scales."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = [("itmd", {name: summarise(measurements) for name, measurements in curves.items()})]
    if published := experiment.published:
        theirs = {
            name: [
                CurvePoint(labels, accuracy, None, 1) for labels, accuracy in zip(published.labels, row, strict=True)
            ]
            for name, row in published.accuracy.items()
        }
        panels.append((published.source, theirs))
    names = list(dict.fromkeys(name for _, panel in panels for name in panel))

    with rc_context({"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(4 + 2.4 * len(panels), 3.4), layout="constrained")
        row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        legend = {}
        for axes, (source, panel) in zip(row, panels, strict=True):
            for name, points in panel.items():
                legend[name] = _draw(axes, points, names.index(name))
            axes.set(xlabel="labels", title=printable(source) if published else "")
            axes.grid(alpha=0.25)
        row[0].set_ylabel("accuracy")
        figure.suptitle(printable(experiment.title))
        figure.legend(list(legend.values()), list(map(printable, legend)), loc="outside right center", frameon=False)
        figure.savefig(path, dpi=100)


def _draw(axes: Axes, points: Sequence[CurvePoint], style: int) -> Line2D:
    colour, marker = f"C{style}", MARKERS[style % len(MARKERS)]
    labels = [point.labels for point in points]
    low, mean, high = ([point.accuracy + side * (point.deviation or 0) for point in points] for side in (-1, 0, 1))
    axes.fill_between(labels, low, high, color=colour, alpha=0.12, linewidth=0)
    return axes.plot(labels, mean, color=colour, marker=marker, markersize=3.5, linewidth=1.2)[0]
