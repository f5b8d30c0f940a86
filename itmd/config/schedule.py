"""When the digest is sent, from plain words such as "weekdays at 7:30"."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from typing import TYPE_CHECKING

from itmd.errors import ConfigError

if TYPE_CHECKING:
    from apscheduler.triggers.base import BaseTrigger

_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"daily": range(7), "day": range(7), "everyday": range(7), "weekday": range(5), "weekend": range(5, 7)}
_FILLERS = ("every", "each", "on", "at", "and", "weekly", ",", "&")
_NAMED_TIMES = {"noon": time(12), "midnight": time(0)}
_USUAL_TIME = time(8)
_PART = re.compile(
    r"(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d))?(?!\d)\s*(?:(?P<half>[ap])\.?m\b\.?)?"
    r"|(?P<first>[a-z]+)(?:(?:\s*[-–]\s*|\s+to\s+)(?P<last>[a-z]+))?|\S"
)
_EXAMPLES = 'Write it like "daily at 08:00", "weekdays at 7:30 and 6pm", "mon, thu at 18:00" or "never".'


@dataclass(frozen=True)
class Schedule:
    days: tuple[int, ...]  # 0 is Monday
    times: tuple[time, ...]

    def trigger(self, zone: tzinfo) -> BaseTrigger:
        # Imported late, since every command checks the schedule and few need its times.
        from apscheduler.triggers.combining import OrTrigger
        from apscheduler.triggers.cron import CronTrigger

        days = ",".join(map(str, self.days))
        return OrTrigger(
            [CronTrigger(day_of_week=days, hour=at.hour, minute=at.minute, timezone=zone) for at in self.times]
        )

    def next_after(self, moment: float, zone: tzinfo) -> float:
        due: datetime = self.trigger(zone).get_next_fire_time(None, datetime.fromtimestamp(int(moment) + 1, zone))
        # When the clocks go back, a time of day comes twice. Only the first counts.
        return self.next_after(due.timestamp(), zone) if due.fold else due.timestamp()


def parse_schedule(typed: str) -> Schedule | None:
    """The days and times that the words name, or None for "never"."""
    text = typed.strip().lower()
    if text in ("never", "off"):
        return None
    days: set[int] = set()
    times: set[time] = set()
    for part in _PART.finditer(text):
        try:
            if part["hour"]:
                times.add(_time_of(part))
            elif part[0] in _NAMED_TIMES:
                times.add(_NAMED_TIMES[part[0]])
            elif part[0] not in _FILLERS:
                days.update(_days_of(part))
        except ValueError:
            raise ConfigError(f"digest.schedule: {part[0].strip()!r} is no day or time of day. {_EXAMPLES}") from None
    is_weekly = "weekly" in text
    if not (days or times or is_weekly) or re.search(r"(every|each)\s+\d|\bat$", text):
        raise ConfigError(f"digest.schedule: {typed!r} does not say on which days and when. {_EXAMPLES}")
    return Schedule(tuple(sorted(days or ([0] if is_weekly else range(7)))), tuple(sorted(times or [_USUAL_TIME])))


def _time_of(part: re.Match[str]) -> time:
    hour = int(part["hour"])
    if part["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + 12 * (part["half"] == "p")
    return time(hour, int(part["minute"] or 0))


def _days_of(part: re.Match[str]) -> list[int]:
    if group := _GROUPS.get(part[0].removesuffix("s")):
        return list(group)
    first, last = _day_of(part["first"] or ""), _day_of(part["last"] or part["first"])
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]


def _day_of(word: str) -> int:
    return [len(word) >= 3 and f"{name}s".startswith(word.removesuffix("s")) for name in _NAMES].index(True)


def zone_of(name: str | None) -> tzinfo:
    """The zone of that name, or this machine's."""
    import zoneinfo

    try:
        if name:
            return zoneinfo.ZoneInfo(name)
        from tzlocal import get_localzone

        return get_localzone()
    except (LookupError, ValueError, OSError):
        if not name:  # TZ holds a rule that only the C library reads
            return datetime.now().astimezone().tzinfo or zoneinfo.ZoneInfo("UTC")
        wanted = name.strip().lower().replace(" ", "_")
        alike = (zone for zone in sorted(zoneinfo.available_timezones()) if f"/{zone.lower()}".endswith(f"/{wanted}"))
        example = next(alike, "Europe/Berlin")
        raise ConfigError(
            f'digest.timezone: there is no zone {name!r}. Write it like "{example}", or leave it out for the local one.'
        ) from None
