"""Forgets the text of deleted mail, in every file of the account that may hold it.

A message keeps its identity, its sender and its line in the log. One that teaches a folder is not forgotten.
Whoever calls these functions holds the account's lock.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from itmd.datadir import AccountDir
from itmd.locks import locked
from itmd.store import backup, messages
from itmd.store.database import AMONG, Store, listed
from itmd.terms import TERM
from itmd.text import DAY

AFTER_SECONDS = 90 * DAY  # from when itmd first saw the message
INTERVAL_SECONDS = 7 * DAY  # each time, all files are written anew and the model is built from scratch
SCAN_TOGETHER = 2000
_LAST, _HAS_TRACES = "forgot", "has traces"  # facts


def forget_deleted(store: Store, now: float) -> None:
    """Drop the text and the words of mail that has gone. `erase_traces` does the rest, after the next backup."""
    last = store.fact(_LAST)
    if last is not None and 0 <= now - last < INTERVAL_SECONDS:
        return
    # Earlier versions left the words of forgotten mail behind.
    has_leftovers = last is None and _forgotten(store)
    if has_leftovers or _deleted(store, now - AFTER_SECONDS):
        store.set_fact(_HAS_TRACES, True)
        _drop_text(store, _deleted(store, _horizon(now)), now)
        store.set_fact(_LAST, now)


def erase_traces(store: Store, paths: AccountDir, now: float) -> None:
    """Remove what was forgotten from the older backup, the models, any damaged store, and the store's free pages."""
    has_traces = store.fact(_HAS_TRACES)
    for path in paths.files():
        # A damaged store can't be cleaned, and may hold mail that this one never saw.
        if path.name.startswith("damaged-") and (has_traces or now - path.stat().st_ctime > AFTER_SECONDS):
            path.unlink()
    if not has_traces:
        return
    older = paths.backups[1]
    if backup.is_sound(older):
        with backup.amended_copy(older, older) as copy:
            _drop_text(copy, _forgotten(store), now)
            copy.execute("VACUUM")
    else:
        older.unlink(missing_ok=True)
    for snapshot in paths.snapshots():
        with locked(snapshot.with_suffix(".lock")):  # or a training that is under way would carry them over
            snapshot.unlink(missing_ok=True)
    store.execute("VACUUM")
    is_busy = store.value("PRAGMA wal_checkpoint(TRUNCATE)")
    store.set_fact(_HAS_TRACES, bool(is_busy))


def _horizon(now: float) -> float:
    """The time before which deleted mail is forgotten now, since it would be overdue by the next clean-up."""
    return now - AFTER_SECONDS + INTERVAL_SECONDS


def _deleted(store: Store, seen_before: float) -> list[int]:
    return store.column(
        """SELECT id FROM messages WHERE first_seen < ? AND NOT labelled
           AND NOT EXISTS (SELECT 1 FROM locations WHERE message = messages.id)
           AND EXISTS (SELECT 1 FROM terms WHERE message = messages.id)""",
        [seen_before],
    )


def _forgotten(store: Store) -> list[int]:
    return store.column("SELECT id FROM messages WHERE NOT EXISTS (SELECT 1 FROM terms WHERE message = messages.id)")


def _drop_text(store: Store, gone: Sequence[int], now: float) -> None:
    with store.write():
        for table in ("terms", "predictions", "decisions"):
            store.execute(f"DELETE FROM {table} WHERE message {AMONG}", [listed(gone)])
        store.execute(
            f"""UPDATE headers SET snippet = '', parents = '', recipients = '', tested = '{{}}',
                subject = iif(EXISTS (SELECT 1 FROM moves WHERE moves.message = headers.message), subject, '')
                WHERE message {AMONG}""",
            [listed(gone)],
        )
        store.execute(  # the last digest quotes mail, and stays for as long as no other is sent
            "UPDATE letters SET plain = '', shown = '' WHERE token IN (SELECT token FROM digests WHERE created < ?)",
            [_horizon(now)],
        )
    messages.sort_words(store)
    store.execute(f"DELETE FROM words WHERE key {AMONG}", [listed(_unused_words(store))])


def _unused_words(store: Store) -> list[int]:
    """The keys of the words that no message has any more."""
    keys = np.fromiter((key for (key,) in store.execute("SELECT key FROM words ORDER BY key")), np.uint32)
    is_used = np.zeros(len(keys), bool)
    rows = store.execute("SELECT packed FROM terms")
    while chunk := rows.fetchmany(SCAN_TOGETHER):
        used = np.unique(np.frombuffer(b"".join(packed for (packed,) in chunk), TERM)["key"])
        found = np.searchsorted(keys, used)
        found = found[found < len(keys)]  # both are sorted, so this cuts off the end
        is_used[found[keys[found] == used[: len(found)]]] = True
    return list(keys[~is_used].tolist())
