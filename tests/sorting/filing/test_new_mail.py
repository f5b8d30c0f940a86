"""What is filed, when, and what never is."""

import os
import shutil
import time

import pytest

from itmd.errors import ConnectorError
from tests.support.world import DAY


def test_new_mail_is_filed_unread_and_unaltered(filer):
    raw = filer.deliver("Receipts")
    filer.run()
    (path,) = filer.paths(raw)
    assert (filer.folder_of(path), path.parent.name) == ("Receipts", "new")


def test_mail_from_before_the_first_sync_is_backlog(world):
    raw = world.with_history().deliver("Travel")
    world.run()
    world.run()
    assert world.where(raw) == "INBOX"


def test_another_mailbox_under_the_same_account_is_backlog(filer):
    raw = filer.deliver("Travel")
    filer.root = filer.root.rename(filer.home / "other")
    filer.config_path.write_text(filer.config_path.read_text().replace('"mail"', '"other"'))
    filer.run()
    assert filer.where(raw) == "INBOX"


def test_a_dry_run_plans_what_a_real_run_then_does(filer):
    raw = filer.deliver("Travel")
    assert [decision.target.name for decision in filer.run(dry_run=True).decisions] == ["Travel"]
    assert filer.where(raw) == "INBOX"
    filer.run()
    assert filer.where(raw) == "Travel"


def test_without_evidence_it_pauses_says_so_and_decides_only_once(world):
    world.with_history(each=2).run()
    raw = world.deliver("Travel")
    world.run()
    assert "paused" in world.itmd("status").output
    world.with_history().run()
    assert world.where(raw) == "INBOX"


def test_it_pauses_when_its_filings_keep_being_corrected(filer):
    moved = []
    for _ in range(6):
        batch = [filer.deliver("Travel") for _ in range(20)]
        moved.append(len(filer.run().moved))
        for number, raw in enumerate(batch):
            filer.move(raw, ("Travel", "Trips")[number % 2], "S")
    assert moved[0] >= 15
    assert moved[-1] == 0


def test_a_correction_counts_from_the_next_message_on(filer):
    note = {"From": "club@chess.example", "Subject": "club evening"}
    first = filer.deliver("Chess", **note)
    filer.run()
    filer.move(first, "Chess", "S")
    filer.run()
    (filer.home / "next.eml").write_bytes(filer.writer.mail("Chess", **note))
    assert filer.rows("classify", filer.home / "next.eml")[0]["folder"] == "Chess"


def test_flagged_mail_stays_even_once_unflagged(filer):
    raw = filer.deliver("Travel", flags="F")
    filer.run()
    filer.set_flags(raw, "")
    filer.run()
    filer.itmd("sort", "--yes")
    assert filer.where(raw) == "INBOX"


def test_both_copies_of_a_message_delivered_twice_are_filed(filer):
    raw = filer.put(filer.deliver("Travel"))
    filer.run()
    assert filer.where(raw) == "Travel+Travel"
    filer.itmd("undo")
    assert filer.where(raw) == "INBOX+INBOX"


def test_filing_after_a_delay(filer):
    filer.configure('[filing]\nwhen = "delay"\ndelay_minutes = 10')
    raw = filer.deliver("Travel")
    for filer.skew, folder in [(0, "INBOX"), (9 * 60, "INBOX"), (11 * 60, "Travel")]:
        filer.run()
        assert filer.where(raw) == folder


def test_filing_a_day_after_reading(filer):
    filer.configure('[filing]\nwhen = "read"')
    raw = filer.deliver("Travel")
    filer.run()
    filer.skew = 5 * DAY
    filer.set_flags(raw, "S")
    for filer.skew, folder in [(5 * DAY, "INBOX"), (5.9 * DAY, "INBOX"), (6.1 * DAY, "Travel")]:
        filer.run()
        assert filer.where(raw) == folder


def test_a_clock_set_back_does_not_strand_delayed_mail(filer):
    filer.configure('[filing]\nwhen = "delay"')
    raw = filer.deliver("Travel")
    for filer.skew in (400 * DAY, 0):
        filer.run()
    assert filer.where(raw) == "Travel"


@pytest.mark.parametrize("setting", ["fill = false", 'role = "ignore"', 'role = "archive"'])
def test_a_folder_can_be_kept_from_filling(filer, setting):
    filer.configure(account=f"[accounts.home.folders.travel]\n{setting}")
    raw = filer.deliver("Travel")
    filer.run()
    assert filer.where(raw) != "Travel"


def test_a_folder_with_a_special_name_can_be_made_a_topic(world):
    for _ in range(80):
        world.deliver("Chess", "Notes", "S")
    world.with_history().run()
    world.configure(account='[accounts.home.folders.Notes]\nrole = "topic"')
    raw = world.deliver("Chess")
    world.run()
    assert world.where(raw) == "Notes"


@pytest.mark.parametrize(
    ("rule", "folder"),
    [
        ('sender = "Ann@Travel.example"\nfolder = "Receipts"', "Receipts"),
        ('sender = "@travel.example"\nfolder = "INBOX"', "INBOX"),
        ('sender = "*@*.example"\nfolder = "lists/python"', "Lists/python"),
        ('list = "Trips <trips.example.org>"\nfolder = "Receipts"', "Receipts"),
        ('sender = "ann@travel.example"\nfolder = "Missing"', "INBOX"),
        ('sender = "ann@travel.example"\nfolder = "Trash"', "Trash"),
        ('sender = "vel.example"\nfolder = "Receipts"', "Travel"),
    ],
)
def test_a_pin_comes_before_the_model(filer, rule, folder):
    filer.create("Trash")
    filer.configure(account=f"[[accounts.home.rules]]\n{rule}")
    raw = filer.deliver("Travel", From="ann@travel.example", List_Id="<trips.example.org>")
    filer.run()
    assert filer.where(raw) == folder


def test_the_command_after_moves_runs_only_after_moves(filer):
    marks = filer.home / "marks"
    filer.configure(f"after_moves_command = 'echo $ITMD_ACCOUNT >> {marks}'")
    filer.run()
    filer.deliver("Travel")
    filer.run()
    filer.run()
    assert marks.read_text() == "home\n"


def test_a_lasting_failure_is_reported_once_and_as_text(filer):
    marks = filer.home / "marks"
    filer.configure(f"""failure_command = 'echo "$ITMD_SOURCE" >> {marks}'""")
    filer.root.rename(filer.home / "unmounted")
    for filer.skew, expected in [(0, ""), (1800, ""), (4000, "home\n"), (9000, "home\n")]:
        with pytest.raises(ConnectorError):
            filer.run()
        assert (marks.read_text() if marks.exists() else "") == expected
    assert "failing since" in filer.itmd("status").output


def test_a_mailbox_that_comes_back_empty_is_an_error_not_a_mass_deletion(filer):
    before = filer.rows("status")[0]["trees"]
    real = filer.root.rename(filer.home / "unmounted")
    filer.create("INBOX")
    with pytest.raises(ConnectorError, match="Is it mounted"):
        filer.run()
    assert filer.rows("status")[0]["trees"] == before
    shutil.rmtree(filer.root)
    real.rename(filer.root)
    raw = filer.deliver("Travel")
    filer.run()
    assert filer.where(raw) == "Travel"


def test_a_message_past_a_limit_is_reported_once_and_stops_no_other(filer, caplog):
    parts = b"".join(b"--x\n\npart\n" for _ in range(10_000))
    bad = filer.put(b"Subject: flight\nContent-Type: multipart/mixed; boundary=x\n\n" + parts)
    good = filer.deliver("Travel")
    filer.run()
    filer.set_flags(bad, "S")
    filer.run()
    assert (filer.where(bad), filer.where(good)) == ("INBOX", "Travel")
    assert sum("stays in INBOX" in line for line in caplog.messages) == 1


def test_state_is_private(filer):
    data = filer.home / "data"
    assert [path for path in [data, *data.rglob("*")] if path.stat().st_mode & 0o077] == []


def test_old_mail_from_a_folder_that_itmd_does_not_read_is_not_new(filer):
    raw = filer.deliver("Travel")
    os.utime(filer.paths(raw)[0], (time.time() - DAY,) * 2)
    filer.run()
    assert filer.where(raw) == "INBOX"


def test_a_download_that_outlasts_the_first_sync_is_backlog(world):
    world.run()
    old = world.with_history().deliver("Travel")
    world.run()
    new = world.deliver("Travel")
    world.run()
    assert (world.where(old), world.where(new)) == ("INBOX", "Travel")


def test_a_sent_folder_that_is_named_later_protects_personal_mail(filer):
    filer.deliver("Family", "Out", "S", From="other-me@example.org", To="writer1@travel.example")
    filer.run()
    filer.configure(account='[accounts.home.folders.Out]\nrole = "sent"')
    personal = filer.deliver("Travel", From="writer1@travel.example")
    filer.run()
    assert filer.where(personal) == "INBOX"
