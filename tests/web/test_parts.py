"""The pieces behind the views."""

import random
import threading
from dataclasses import replace

import pytest

from itmd.model.data import Purpose
from itmd.sorting.asking.answers import SKIP, Choice
from itmd.sorting.asking.interview import Interview
from itmd.sorting.asking.questions import Suggestion, ask
from itmd.sorting.filing.backlog import forecast
from itmd.sorting.reports.message import MarkedWords, Marks
from itmd.sorting.reports.trends import MOST_POINTS, over_answers, over_time
from itmd.web.background import BackgroundCache, Result
from itmd.web.charts import chart
from itmd.web.wording import path, sentence


def test_marked_pieces_add_up_to_the_text():
    dice = random.Random(1)
    lens = MarkedWords(
        marks={"ab": Marks(True), "東京": Marks(speaks_for=0), "京都": Marks(is_keyword=True), "é1": Marks(True)}
    )
    for _ in range(300):
        text = "".join(
            dice.choices(["ab", "AB", " ", "\n", "東", "京", "都", "e\u0301", "1", "<"], k=dice.randrange(12))
        )
        assert "".join(piece for piece, _ in lens.mark(text)) == text
    assert lens.mark("x AB 東京都") == [
        ("x ", Marks()),
        ("AB", Marks(True)),
        (" ", Marks()),
        ("東京", Marks(speaks_for=0)),
        ("都", Marks(is_keyword=True)),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_series_count_every_event_once_and_fit_their_chart(seed):
    dice = random.Random(seed)
    span = dice.choice([1, 1e5, 1e7, 5e8])
    hits = [dice.random() < 0.9 for _ in range(dice.choice([1, 9, 25, 1000]))]
    events = sorted((1e9 + dice.random() * span, hit) for hit in hits)
    for points in (over_time(events), over_answers(hits)):
        drawn = chart(points, dice.choice([None, 0.9, 0.95]))
        assert (drawn.overall.hits, drawn.overall.total) == (sum(hits), len(hits))
        assert len(points) <= MOST_POINTS
        assert all(0 <= dot.x <= 100 and 0 <= dot.y <= 100 for dot in drawn.dots)


def test_the_cache_gives_the_earlier_result_until_the_new_one_is_there():
    cache, gate = BackgroundCache(kept=2), threading.Event()
    assert cache.get(("key",), 1, lambda: "old", 60) == Result("old", True)
    assert cache.get(("key",), 1, lambda: "not run", 60) == Result("old", True)
    assert cache.get(("key",), 2, lambda: gate.wait() and "new", 0) == Result("old", False)
    gate.set()
    assert cache.get(("key",), 2, lambda: "not run", 60) == Result("new", True)
    with pytest.raises(ZeroDivisionError):
        cache.get(("key",), 3, lambda: 1 / 0, 60)
    assert cache.get(("key",), 3, lambda: "tried again", 60) == Result("tried again", True)
    cache.close()


def test_a_question_chosen_earlier_is_still_open_and_offers_the_new_folder(world):
    for _ in range(4):
        world.deliver("Chess")
    world.run()
    interview = Interview()
    with world.account() as account:
        batch = ask(account, 2)
        first = interview.advance(account, batch, True)
        interview.follow(account, first.message.id, Choice("Games", create=True))
        second = interview.advance(account, batch, False)
        assert second.message != first.message
        assert second.suggestions[0] == Suggestion("Games")
        interview.follow(account, second.message.id, SKIP)
        assert interview.advance(account, batch, False) is None


def test_checks_that_lead_each_batch_get_only_their_share(world):
    for _ in range(4):
        world.deliver("Chess")
    world.run()
    interview = Interview()
    with world.account() as account:
        check, *others = ask(account, 4)
        batch = [replace(check, purpose=Purpose.SPOT_CHECK), *others]
        shown = [interview.advance(account, batch, True).purpose for _ in range(400)]
    assert shown[0] is Purpose.SPOT_CHECK
    assert 70 < shown.count(Purpose.SPOT_CHECK) < 130


def test_backticks_in_a_name_stay_text_and_only_commands_become_code():
    assert sentence("It went to `<b>` a`b. See `itmd log`.") == "It went to `&lt;b&gt;` a`b. See <code>itmd log</code>."


def test_a_long_folder_name_breaks_between_its_words():
    assert path("a_b/<c>.d") == "<bdi>a_<wbr>b/<wbr>&lt;c&gt;.<wbr>d</bdi>"


def test_the_forecast_counts_personal_mail_that_waits_to_be_read(filer):
    filer.deliver("Travel", "Sent", "S", To="kim@example.net")
    filer.run()
    filer.deliver("Travel", From="kim@example.net")
    filer.run()
    with filer.account() as account:
        found = forecast(account, "")
    assert (found.backlog, found.waiting) == (0, 1)
