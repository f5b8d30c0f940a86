import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itmd.digest.replies.grammar import statements_in
from itmd.sorting.asking.choices import bare

FOLDERS = (
    "travel",
    "lists/python",
    "2027",
    "10 projects",
    "2-areas",
    "tom, 2 cats",
    "route 66",
    "旅行",
    "special",
    "special thanks",
)


def read(line):
    found = statements_in(line, lambda typed: typed.lower() in FOLDERS)
    return "; ".join(f"{','.join(map(str, s.numbers))}={bare(s.choice)}" for s in found)


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        *[
            (line, "1=a")
            for line in ("1 a", "1a", "1. a", "1: a", "1) a", "#1 a.", "1 - a", "1 -> a", '"1 a"', "- 1 a")
        ],
        *[(line, "1=a; 2=b") for line in ("1 a, 2 b", "1a;2b", "1 a 2 b", "1a2b", "1 a and 2 b", "1a. 2b.", "1a / 2b")],
        *[(line, "1,2,3=a") for line in ("1-3 a", "1 – 3: a", "1, 2 and 3 a", "1 to 3 a", "1,2-3a", "1〜3 a")],
        *[(line, "=ok") for line in ("ok", "OK.", "Okay, thanks!", "O.K.", "All ok", "OK 👍🏽")],
        *[(line, "1=a") for line in ("1 a, thanks!", "1 a please 🙂", "1 a Sent from my phone", "No. 1 a", "1 「a」")],
        *[(line, "=ok; 2=b") for line in ("Ok, but 2 b", "ok except for 2: b")],
        *[(line, "=sort") for line in ("sort", "Sort.", '"sort"', "Sort them, thanks!", "sort please")],
        *[(line, "=ok; =sort") for line in ("ok, sort", "ok sort", "OK and sort")],
        *[(line, "1=a; =sort") for line in ("1 a, sort", "1 a and sort")],
        ("sort, 2 b, ok", "=sort; 2=b; =ok"),
        ("1 a, sort, 2 b", "1=a; =sort; 2=b"),
        ("1 new To sort", "1=new To sort"),
        ("1 trash only, 2 archive 3 undo", "1=trash only; 2=archive; 3=undo"),
        *[(line, "") for line in ("Sort 40 messages", "Sort code 12-34-56", "sort of", "don't sort", "sorted")],
        ("1 Special thanks", "1=Special thanks"),
        ("ok, 2 b", "=ok; 2=b"),
        ("2 b, ok", "2=b; =ok"),
        ("1) Lists/python", "1=Lists/python"),
        ("1、旅行。", "1=旅行"),
        ("1 2027", "1=2027"),
        ("1, 10 Projects", "1=10 Projects"),
        ("1 2-Areas", "1=2-Areas"),
        ("1 Tom, 2 cats", "1=Tom, 2 cats"),
        ("1 Route 66, 2 keep", "1=Route 66; 2=keep"),
        ("1 new Top 10 lists", "1=new Top 10 lists"),
        ("1 new Taxes/2027, 2 new Q1", "1=new Taxes/2027; 2=new Q1"),
        ("1 skip 2 new Kin", "1=skip; 2=new Kin"),
        ("1 new Room 2b", "1=new Room 2b"),
        ("1 Zebras, 2 Travel", "1=Zebras; 2=Travel"),
        ("3-1 a", "3=1 a"),
        ("1 a or b", "1=a or b"),
        *[(line, "") for line in ("Thanks", "ok but not 2", "okra", "2027 was good", "", "1 " + "x" * 600)],
    ],
)
def test_as_people_type_them(line, meaning):
    assert read(line) == meaning


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.integers(1, 20),
            st.sampled_from([" ", ". ", ": ", ") "]),
            st.sampled_from(["a", "B", "keep", "skip", "Travel", "Lists/python", "Route 66", "10 Projects"]),
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from([", ", "; ", " "]),
)
def test_any_row_of_answers_is_read_back(answers, between):
    line = between.join(f"{number}{gap}{choice}" for number, gap, choice in answers)
    assert read(line) == "; ".join(f"{number}={choice}" for number, _, choice in answers)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0129 ,;-.:)#abknewo٣²") | st.text())
def test_any_line_gives_only_what_it_holds(line):
    for statement in statements_in(line, FOLDERS.__contains__):
        assert statement.choice in line or not statement.numbers
        assert all(0 <= number < 100 for number in statement.numbers)
