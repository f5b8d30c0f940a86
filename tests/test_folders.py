import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itmd.errors import InputError
from itmd.folders import MAX_NAME_BYTES, Role, role_of, tidy_name

ROLES = {
    Role.TOPIC: ["2024", "Bücher", "Archive/Taxes", "Work/Notes", "Old/Inbox/Travel", "INBOX/Travel", "Projects/2025"],
    Role.TRASH: [
        "Trash",
        "Deleted Items",
        "Papierkorb/Old/Older",
        "INBOX/Trash",
        "[Gmail]/Bin",
        "Work/Trash",
        "ゴミ箱",
    ],
    Role.JUNK: ["SPAM", "Junk/Phishing", "Courrier indésirable"],
    Role.SENT: ["Sent", "Gesendete Elemente", "sent-mail-2019", "sent-mail-jan-2020", "Work/Sent", "Sent/2020"],
    Role.ARCHIVE: ["Archive", "Archives/2025", "Archives/2025/2025-03", "Archive-2024", "Archives/2025/Inbox"],
    Role.OTHER: [
        "Drafts",
        "Outbox",
        "Templates",
        "Notes",
        "Snoozed",
        "Scheduled",
        "Work/Drafts",
        "Work/Archive",
        "Old/INBOX",
    ],
    Role.IGNORE: ["[Gmail]/All Mail", "[Gmail]/Important", "Other Users/bob"],
}


@pytest.mark.parametrize(("name", "role"), [(name, role) for role, names in ROLES.items() for name in names])
def test_roles_by_name(name, role):
    assert role_of(name, {}) is role


def test_a_known_role_wins_and_is_inherited():
    known = {"Skrald": Role.TRASH, "Notes": Role.TOPIC}
    assert [role_of(name, known) for name in ("Skrald/Old", "Notes/Ideas")] == [Role.TRASH, Role.TOPIC]


@settings(derandomize=True, max_examples=300)
@given(st.text(st.characters() | st.sampled_from("/. \t\\*%"), max_size=80))
def test_a_tidy_name_is_safe_and_stays_as_it_is(typed):
    try:
        name = tidy_name(typed)
    except InputError:
        return
    assert tidy_name(name) == name
    assert len(name.encode()) <= MAX_NAME_BYTES
    assert all(part and not part.startswith(".") for part in name.split("/"))
    assert not set(name) & set("\0\r\n\\*%")
