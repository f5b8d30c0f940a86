import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itmd.errors import InputError
from itmd.folders import MAX_NAME_BYTES, Role, from_utf7, plain_spelling, role_of, roles_of, tidy_name, to_utf7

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


SPELLED_OTHERWISE = {
    Role.TOPIC: """Orders/Bulk, Travel/Kos, Important, Todos, Draft 2024, Amazon.com, spam.org, Shared.Photos,
        INBOX.Bank, Work.Notes, Dr. Trash, R&D, Trash talk, Sentences, Archive (Taxes), Fashion/Modelos, B&APw-cher,
        INBOX_Bank, Inbox-Notes, Clients/KUKA, Clients/Kosz, Projects/Bin, Travel/Lixo, Clients.Kuka, Junkers,
        Recipes/Junk food, spamassassin-talk, Miss Pamela""",
    Role.TRASH: """INBOX.Trash, [Gmail].Papierkorb, Trash.Old, Work.Deleted Items, Gel&APY-schte Elemente,
        INBOX.&BBoEPgRABDcEOAQ9BDA-, Trash/Inbox/Travel, Trash/[Gmail]/Sent, deleted_items, Elements supprimes,
        Удалённые, Archive/Trash, Deleted Items1, A/B/C/已删除邮件, 🗑 Trash, SF_TRASH, INBOX_Trash, [Gmail]-Bin,
        Kosz, INBOX/Kuka, Kosz (2), Kosz.Stare, Trash/KUKA, Old/ゴミ箱""",
    Role.JUNK: """INBOX_Spam, [Gmail]-Spam,
        Bulk, INBOX.Bulk, INBOX.spam, Junk E-mail, JunkMail, Spam 2023, !Lixo Eletrônico, Old/Niechciane""",
    Role.SENT: "[Gmail].Sent Mail, Archive/Sent, SentItems, Work/Wysłane, Sent Items (2), Old/送信済みトレイ",
    Role.ARCHIVE: "Archives.2025, INBOX.Archive",
    Role.OTHER: """[Gmail].Entw&APw-rfe, INBOX.Notes, Old/Черновики, Old/下書き, Old/Posteingang, [Mailspring]/Snoozed,
        Werk/Concepten, Praca/Szkice""",
    Role.IGNORE: """[Gmail].Important, [Google Mail].Todos, Old/[Gmail]/Wichtig, Shared/[Gmail]/Sent,
        Tutti i messaggi, Old/Вся почта""",
}
CASES = [(name, role) for role, names in ROLES.items() for name in names]
CASES += [(name.strip(), role) for role, names in SPELLED_OTHERWISE.items() for name in names.split(",")]


@pytest.mark.parametrize(("name", "role"), CASES)
def test_roles_by_name(name, role):
    assert role_of(name, {}) is role


SPEAKING_OF_SPAM = """Potwierdzony spam, confirmed-spam, pourriel-confirme, bevestigde spam, bekräftad-skräppost,
    Potvrzený spam, correo basura confirmado, 迷惑メール（確認済）, Posta indesiderata accertata,
    已确认的垃圾邮件, Elfogadott kéretlen, Apstiprināta "mēstule", Junk Suspects, LearnSpam, Spamordner,
    INBOX.Possible Spam, Old/Вероятно спам, Not spam"""


@pytest.mark.parametrize("name", SPEAKING_OF_SPAM.split(","))
def test_a_folder_that_speaks_of_spam_is_never_filled(name):
    assert role_of(name.strip(), {}) is Role.OTHER


@pytest.mark.parametrize(
    ("names", "trash"),
    [
        ("Trash KUKA KUKA/Orders Clients/KUKA Clients/Sent Travel/Archive Travel/Bin Trash/BIN", "Trash Trash/BIN"),
        ("KUKA Bank", "KUKA"),
        ("TRASH KOSZ", "TRASH KOSZ"),
        ("Trash Kosz PAPIERKORB", "Trash Kosz PAPIERKORB"),
        ("Kosz Praca/Kosz Praca/Bin", "Kosz Praca/Kosz"),
        ("Old/Wysłane Old/Kosz Old/Kosz/2020 Old/INBOX/Sent Old/INBOX/Bin", "Old/Kosz Old/Kosz/2020 Old/INBOX/Bin"),
        ("Old.Robocze Old.Kosz Clients.Kosz", "Old.Kosz"),
    ],
)
def test_a_short_word_for_trash_goes_by_the_rest_of_the_mailbox(names, trash):
    assert [name for name, role in roles_of(names.split(), {}).items() if role is Role.TRASH] == trash.split()


def test_a_known_role_wins_and_is_inherited():
    known = {"Skrald": Role.TRASH, "Notes": Role.TOPIC}
    assert [role_of(name, known) for name in ("Skrald/Old", "Notes/Ideas")] == [Role.TRASH, Role.TOPIC]


def test_doubtful_names_are_special_among_an_accounts_other_special_folders():
    yahoo, exchange = ["Yahoo/Inbox", "Yahoo/Bulk", "Yahoo/Draft"], ["Calendar", "Contacts", "Journal", "Tasks"]
    topics = ["Yahoo/Travel", "Orders/Bulk", "Orders/Trash talk", "Work/Notes", "Work/Tasks"]
    roles = roles_of([*yahoo, *exchange, "Work/Sent", *topics], {"Journal": Role.TOPIC})
    assert [name for name, role in roles.items() if role is Role.TOPIC] == ["Journal", *topics]
    assert roles["Yahoo/Bulk"] is Role.JUNK


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("/&-+,aA"), max_size=20))
def test_a_name_survives_modified_utf7(name):
    assert to_utf7(name).isascii() and from_utf7(to_utf7(name)) == name


def test_a_name_equals_its_spelling_on_a_disk():
    assert plain_spelling("Inbox.B&APw-cher.Q&A") == plain_spelling("INBOX/Bücher/Q&A")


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
