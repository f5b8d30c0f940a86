"""Sets the dates in a text against the day on which it was sent.

Each date or weekday becomes one of two words, which the language files list like any other cue.
"""

from __future__ import annotations

import re
from calendar import FRIDAY
from datetime import date, timedelta
from email.utils import parsedate_tz
from functools import cache

from itmd.message.kinds.cues import languages, read_data
from itmd.message.parsed import Message

_NEAR, _FAR = " nearday ", " farday "
_NEAR_DAYS = 2

_START = r"(?<![0-9a-z/.,:$€£#-])"
_ORDINAL = r"(?:st|nd|rd|th|er|º|-го)"
_NUMERIC = re.compile(
    rf"(?=\d){_START}(?:\d{{4}}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)"
    r"|(?P<first>\d\d?)(?:/|\.(?=\d\d?\.|[01]\d(?! ?[$€%]))|-(?=\d\d-\d{4}))(?P<second>\d\d?)(?:[/.-]\d{2,4}|\.(?= ))?"
    r")(?!\d)"
)
_UNSPACED = re.compile(r"(\d\d?) ?月 ?(\d\d?) ?[日号號]")
_DAY_FIRST = re.compile(rf"(?=\d){_START}(\d\d?)(?:{_ORDINAL}|\.)? (?:of |de )?([^\W\d]{{3,}})")
_MONTH_FIRST = re.compile(rf"\b([a-z]{{3,9}})\.? (\d\d?){_ORDINAL}?\b(?!:)")
_DAY_ALONE = re.compile(r"the (\d\d?)(?:st|nd|rd|th)\b(?! (?:grade|floor|street|annual))")


def day_sent(message: Message) -> date | None:
    """The day by the sender's clock, which is the one that their "tomorrow" counts from."""
    parts = parsedate_tz(message.fields[b"date"].decode("latin-1")) if message.date is not None else None
    return date(*parts[:3]) if parts and parts[0] < date.max.year else None


def with_dates_judged(text: str, sent: date) -> str:
    """The text in lower case, with "nearday" for each date within two days of `sent`, and "farday" for any other."""
    reach = _NEAR_DAYS + (sent.weekday() == FRIDAY)  # Monday is the next working day
    days = [sent + timedelta(ahead) for ahead in range(reach + 1)]
    near = {(day.month, day.day) for day in days}

    def numeric(found: re.Match[str]) -> str:
        first, second = int(found["month"] or found["first"]), int(found["day"] or found["second"])
        if (first, second) in near or (found["first"] and (second, first) in near):  # 3/12 has two readings
            return _NEAR
        is_decimal = found[0].count(".") == 1
        return _FAR if 1 <= min(first, second) <= 12 and max(first, second) <= 31 and not is_decimal else found[0]

    def named(found: re.Match[str], month: str, day: str) -> str:
        number = _numbers("months").get(month)
        return found[0] if number is None else _word((number + 1, int(day)) in near)

    def weekday(found: re.Match[str]) -> str:
        # A date beside it says which week is meant.
        is_near = any(day.weekday() == _numbers("weekdays").get(found["name"]) for day in days)
        return found["before"] or found["after"] or _word(is_near)

    text = _NUMERIC.sub(numeric, text.lower())
    text = _UNSPACED.sub(lambda found: _word((int(found[1]), int(found[2])) in near), text)
    text = _DAY_FIRST.sub(lambda found: named(found, found[2], found[1]), text)
    text = _MONTH_FIRST.sub(lambda found: named(found, found[1], found[2]), text)
    text = _DAY_ALONE.sub(lambda found: _word(any(day.day == int(found[1]) for day in days)), text)
    return _weekday_pattern().sub(weekday, text)


def _word(is_near: bool) -> str:
    return _NEAR if is_near else _FAR


@cache
def _numbers(series: str) -> dict[str, int]:
    """Each name of a month or a weekday, in any language, with its place in the series, from 0."""
    lists = (read_data(f"languages/{language}").get(series, "").strip() for language in languages())
    return {
        name: number
        for names in filter(None, lists)
        for number, spellings in enumerate(re.split(r"[,\n] ?", names))
        for name in spellings.split("/")
    }


@cache
def _weekday_pattern() -> re.Pattern[str]:
    names = "|".join(sorted(_numbers("weekdays"), key=len, reverse=True))
    letter, judged = "[a-zß-ÿа-я]", f"{_NEAR}|{_FAR}"
    return re.compile(
        rf"(?:(?P<before>{judged})[ (（]*|(?<!{letter}))(?P<name>{names})(?!{letter})"
        rf"(?:\.?[, (]*?(?:(?:the|den|dem|der|le|dia|día),? )?(?P<after>{judged}))?"
    )
