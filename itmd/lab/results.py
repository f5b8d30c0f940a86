"""Learning curves as figures, a CSV file and a plot."""

from __future__ import annotations

import csv
import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from itmd.errors import InputError
from itmd.lab.batch import Experiment
from itmd.lab.simulation import Measurement
from itmd.text import printable

Curves = Mapping[str, Sequence[Measurement]]

FORMULA_STARTS = ("=", "+", "-", "@")
MARKERS = "os^Dv<>PX*"
LOG_SCALE_RATIO = 50  # of most labels to fewest


@dataclass(frozen=True)
class Point:
    labels: int
    accuracy: float  # the mean of the repeats
    deviation: float | None  # their standard deviation
    repeats: int


def summarise(measurements: Sequence[Measurement]) -> list[Point]:
    by_labels: dict[int, list[float]] = {}
    for measurement in measurements:
        by_labels.setdefault(measurement.labels, []).append(measurement.accuracy)
    return [
        Point(labels, round(fmean(runs), 4), round(stdev(runs), 4) if len(runs) > 1 else None, len(runs))
        for labels, runs in by_labels.items()
    ]


def table(curves: Curves) -> str:
    """Mean accuracy, with a line for each curve and a column for each number of labels."""
    cells = {name: {p.labels: f"{p.accuracy:.3f}" for p in summarise(runs)} for name, runs in curves.items()}
    columns = sorted({labels for row in cells.values() for labels in row})
    lines = [("", [f"{labels:,}" for labels in columns])]
    lines += [(printable(name), [row.get(labels, "") for labels in columns]) for name, row in cells.items()]
    width = max(map(len, curves))
    return "\n".join(name.ljust(width) + "".join(cell.rjust(8) for cell in row) for name, row in lines)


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
    """Ours are solid, with a band of one standard deviation. Published ones are dashed, in the same colour."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    published = experiment.published
    names = list(dict.fromkeys([*curves, *(published.accuracy if published else ())]))
    with rc_context({"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(6.4, 3.6), layout="constrained")
        axes = figure.subplots()
        legend = {}
        for index, name in enumerate(names):
            colour, marker = f"C{index}", MARKERS[(index + index // len(MARKERS)) % len(MARKERS)]
            if published and name in published.accuracy:
                legend[name] = axes.plot(published.labels, published.accuracy[name], "--", color=colour, linewidth=1)[0]
            if points := summarise(curves.get(name, ())):
                labels, means = [point.labels for point in points], [point.accuracy for point in points]
                legend[name] = axes.plot(labels, means, color=colour, marker=marker, markersize=3.5)[0]
                low, high = ([p.accuracy + side * (p.deviation or 0) for p in points] for side in (-1, 1))
                axes.fill_between(labels, low, high, color=colour, alpha=0.12, linewidth=0)
        if published:
            legend[published.source] = Line2D([], [], linestyle="--", color="grey", linewidth=1)
        counts = sorted({each.labels for measurements in curves.values() for each in measurements})
        if counts[-1] >= LOG_SCALE_RATIO * counts[0]:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(title=printable(experiment.title), xlabel="labels", ylabel="accuracy")
        axes.grid(alpha=0.25)
        figure.legend(legend.values(), map(printable, legend), loc="outside right center", frameon=False)
        figure.savefig(path, dpi=110)
