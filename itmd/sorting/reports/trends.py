"""How itmd's filing and guessing have gone over time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from itmd.sorting.account import Account
from itmd.sorting.reports.folders import Rate, checked_guesses
from itmd.store import messages, record
from itmd.text import DAY

MOST_POINTS = 26
FEWEST_IN_A_POINT = 10
PERIOD_DAYS = (1, 7, 14, 28, 91, 364)
STRAY_SPREADS = 10  # a date so many interquartile ranges from the rest is taken for a mistake
SHORTEST_SPREAD = 30 * DAY


@dataclass(frozen=True)
class Point:
    position: float  # on the horizontal axis
    label: str
    rate: Rate


@dataclass(frozen=True)
class Trends:
    share_filed: list[Point]  # of new mail
    precision: list[Point]  # of what itmd filed
    best_guess: list[Point]  # over the user's own filing
    by_answers: list[Point]


def trends(account: Account, tree: str) -> Trends:
    store, checked = account.store, checked_guesses(account, tree)
    arrivals = record.arrivals(store, tree)
    mail = messages.summaries(store, checked).values()
    return Trends(
        over_time([(time, filed) for time, filed, _ in arrivals]),
        over_time([(time, not corrected) for time, filed, corrected in arrivals if filed]),
        over_time(sorted((message.time, checked[message.id][1]) for message in mail)),
        over_answers(record.guesses_when_asked(store, tree)),
    )


def over_time(events: Sequence[tuple[float, bool]]) -> list[Point]:
    """Events in the order of time, by the shortest period that gives few enough points with enough in each."""
    if not events:
        return []
    earliest, latest = _plausible_span([time for time, _ in events])
    # Day 0 is a Monday.
    days = [(date.fromtimestamp(min(max(time, earliest), latest)).toordinal() - 1, hit) for time, hit in events]
    most = min(MOST_POINTS, max(len(days) // FEWEST_IN_A_POINT, 1))
    distinct = {day for day, _ in days}
    period = next((n for n in PERIOD_DAYS if len({day // n for day in distinct}) <= most), PERIOD_DAYS[-1])
    points = []
    for number, group in groupby(days, lambda event: event[0] // period):
        members = list(group)
        first = date.min + timedelta(members[0][0])
        points.append(Point(number, f"{first.day} {first:%b %Y}", _rate(hit for _, hit in members)))
    return points[-MOST_POINTS:]


def _plausible_span(times: Sequence[float]) -> tuple[float, float]:
    """The first and last of these ascending times, leaving out strays. One mail from 1970 must not squash the axis."""
    low, high = times[(len(times) + 1) // 4], times[-1 - (len(times) + 1) // 4]
    reach = STRAY_SPREADS * max(high - low, SHORTEST_SPREAD)
    plausible = [max(time, 0) for time in times if low - reach <= time <= high + reach]
    return plausible[0], plausible[-1]


def over_answers(hits: Sequence[bool]) -> list[Point]:
    """How often the guess was right, over equal stretches of answers. The last also takes the remainder."""
    size = max(FEWEST_IN_A_POINT, -(-len(hits) // MOST_POINTS))
    starts = list(range(0, max(len(hits) - size, 0) + 1, size)) if hits else []
    ends = [*starts[1:], len(hits)]
    return [Point(end, f"{start + 1}–{end}", _rate(hits[start:end])) for start, end in zip(starts, ends, strict=False)]


def _rate(hits: Iterable[bool]) -> Rate:
    counted = list(hits)
    return Rate(sum(counted), len(counted))
