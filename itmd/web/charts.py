"""The geometry of a line chart of shares. Positions are percentages, so its text keeps its size at any width."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from itmd.sorting.reports.folders import Rate
from itmd.sorting.reports.trends import Point


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    point: Point


@dataclass(frozen=True)
class Chart:
    dots: list[Dot]
    grid: list[tuple[float, float]]  # each line's height and share
    target: float | None  # the height of the line to reach
    overall: Rate


def chart(points: Sequence[Point], target: float | None = None) -> Chart:
    """From 0 to 100%, or with a target from the next lower tenth."""
    shares = [point.rate.share or 0 for point in points]
    low = math.floor(min(*shares, target - 0.01) * 10) / 10 if target else 0
    first, span = points[0].position, points[-1].position - points[0].position

    def height(share: float) -> float:
        return round(100 * (1 - share) / (1 - low), 2)

    dots = [
        Dot(round(100 * (point.position - first) / span, 2) if span else 50, height(share), point)
        for point, share in zip(points, shares, strict=True)
    ]
    overall = Rate(sum(point.rate.hits for point in points), sum(point.rate.total for point in points))
    grid = [(height(share), share) for share in (low, (low + 1) / 2, 1)]
    return Chart(dots, grid, height(target) if target else None, overall)
