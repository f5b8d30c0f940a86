from contextlib import suppress
from datetime import datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itmd.config.loading import load_config
from itmd.config.schedule import Schedule, parse_schedule, zone_of
from itmd.daemon.running import _schedule
from itmd.errors import ConfigError

EVERY_DAY = tuple(range(7))


@pytest.mark.parametrize(
    ("typed", "days", "times"),
    [
        ("daily", EVERY_DAY, [(8, 0)]),
        ("18:30", EVERY_DAY, [(18, 30)]),
        ("Every day at 12am and noon", EVERY_DAY, [(0, 0), (12, 0)]),
        ("weekdays at 7.30 and 6 p.m.", (0, 1, 2, 3, 4), [(7, 30), (18, 0)]),
        ("mon, Thurs at 18:00", (0, 3), [(18, 0)]),
        ("Tuesdays at 9", (1,), [(9, 0)]),
        ("fri-mon 12:15pm", (0, 4, 5, 6), [(12, 15)]),
        ("monday to wednesday", (0, 1, 2), [(8, 0)]),
        ("weekly", (0,), [(8, 0)]),
        ("weekly on sunday at 20:00", (6,), [(20, 0)]),
        ("weekends", (5, 6), [(8, 0)]),
    ],
)
def test_plain_terms(typed, days, times):
    assert parse_schedule(typed) == Schedule(days, tuple(time(*at) for at in times))


@pytest.mark.parametrize(
    "typed",
    ["dayly", "daily at 25:00", "8:60", "13pm", "0 8 * * *", "every 2 days", "monthly", "at", "0800", "daily at"],
)
def test_a_wrong_schedule_is_refused_when_the_config_is_loaded(world, typed):
    world.configure(f'[digest]\nschedule = "{typed}"')
    with pytest.raises(ConfigError, match=r'digest\.schedule: .* Write it like "daily at 08:00"'):
        load_config(world.config_path)


@pytest.mark.parametrize(
    ("typed", "hint"), [("new york", "America/New_York"), ("../x", "Europe/"), ("Europe", "Europe/")]
)
def test_a_wrong_zone_is_refused_with_a_hint(world, typed, hint):
    world.configure(f'[digest]\ntimezone = "{typed}"')
    with pytest.raises(ConfigError, match=f'digest.timezone: .* like "{hint}'):
        load_config(world.config_path)


@pytest.mark.parametrize(("at", "start"), [("8:00", (3, 27)), ("2:30", (3, 27)), ("2:30", (10, 30))])
def test_one_a_day_while_the_clocks_change(at, start):
    zone, days = zone_of("Europe/Berlin"), []
    moment = datetime(2027, *start, tzinfo=zone).timestamp()
    for _ in range(2):
        moment = parse_schedule(at).next_after(moment, zone)
        days.append(datetime.fromtimestamp(moment, zone).day)
    assert days == [start[1], start[1] + 1]
    assert f"{datetime.fromtimestamp(parse_schedule(at).next_after(moment, zone), zone):%-H:%M}" == at


def test_the_daemon_wakes_at_the_very_time(world):
    class Sorter:
        def wake(self):
            pass

    world.configure('[digest]\nschedule = "sun at 9:15"\ntimezone = "Asia/Kolkata"')
    scheduler = _schedule(load_config(world.config_path), {"home": Sorter()}, {})
    wakings = [f"{job.next_run_time:%a %H:%M %z}" for job in scheduler.get_jobs()]
    scheduler.shutdown()
    assert "Sun 09:15 +0530" in wakings


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from(["daily", "at", "mon", "-", "to", "8", ":", "30", "pm", " ", ","]) | st.text(max_size=2))
)
def test_whatever_is_accepted_comes_within_a_week(parts):
    with suppress(ConfigError):
        assert 0 < parse_schedule("".join(parts)).next_after(0, zone_of("UTC")) <= 7 * 24 * 3600
