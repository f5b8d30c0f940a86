"""Forgets deleted mail, in every file of the account that may hold it: its text, its subject and its sender.

A hash that recognises it stays, and so do its labels, moves and predictions. They are counted, and teach nothing.
Whoever calls these functions holds the account's lock.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from itmd.datadir import AccountDir
from itmd.locks import locked
from itmd.message.addresses import one_spelling
from itmd.model.data import Basis
from itmd.store import backup, digests, messages
from itmd.store.database import AMONG, Store, listed
from itmd.terms import TERM
from itmd.text import DAY

AFTER_SECONDS = 88 * DAY  # which leaves two of the promised 90 days for the daily clean-up to come round
INTERVAL_SECONDS = 7 * DAY  # each time, all files are written anew and the model is built from scratch
ENOUGH_LABELS = 20  # of mail that is kept, for a folder to do without what deleted mail taught
SCAN_TOGETHER = 2000
FORGOTTEN = "(deleted and forgotten)"  # in place of its subject, and of the reasons for its moves
_LAST, _HAS_TRACES = "forgot", "has traces"  # facts


def forget_deleted(store: Store, paths: AccountDir, now: float) -> None:
    """Drop what overdue mail said from the store. `erase_traces` does the rest, after the next backup."""
    messages.note_deletions(store, now)
    last = store.fact(_LAST)
    if last is not None and 0 <= now - last < INTERVAL_SECONDS:
        return
    if _deleted(store, now - AFTER_SECONDS):
        store.set_fact(_HAS_TRACES, True)
        _remove_models(paths)  # a model can take a label back only with its terms
        due = _deleted(store, _horizon(now))
        with store.write():
            _replace_labels(store, due, now)
            _erase(store, due, now)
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
            _erase(copy, store.column("SELECT id FROM messages WHERE forgotten"), now)
            copy.execute("VACUUM")
    else:
        older.unlink(missing_ok=True)
    _remove_models(paths)
    store.execute("VACUUM")
    is_busy = store.value("PRAGMA wal_checkpoint(TRUNCATE)")
    store.set_fact(_HAS_TRACES, bool(is_busy))


def _horizon(now: float) -> float:
    """The time before which deleted mail is forgotten now, since it would be overdue by the next clean-up."""
    return now - AFTER_SECONDS + INTERVAL_SECONDS


def _deleted(store: Store, before: float) -> list[int]:
    """The deleted mail to forget. Its time runs from its deletion if it teaches, and otherwise from its arrival."""
    sql = """SELECT id FROM messages
             WHERE deleted_at NOT NULL AND NOT forgotten AND iif(labelled, deleted_at, first_seen) < ?"""
    return store.column(sql, [before])


def _replace_labels(store: Store, due: Sequence[int], now: float) -> None:
    """Let a folder that keeps little of its mail learn from its later filings that were deleted and not corrected."""
    store.execute(
        f"""WITH losing AS (SELECT DISTINCT folder FROM labels WHERE ended IS NULL AND message {AMONG})
            INSERT INTO labels (message, folder, basis, began)
            SELECT message, target, {Basis.UNCORRECTED}, ? FROM moves CROSS JOIN messages ON messages.id = message
            WHERE moves.id IN (SELECT max(id) FROM moves WHERE state = 'done' GROUP BY message)
            AND rule IS NULL AND confidence NOT NULL AND undone IS NULL AND deleted_at NOT NULL AND NOT labelled
            AND NOT forgotten AND first_seen >= ? AND target IN (SELECT folder FROM losing WHERE {ENOUGH_LABELS} > (
                SELECT count(*) FROM labels CROSS JOIN messages ON messages.id = message
                WHERE labels.folder = losing.folder AND ended IS NULL AND deleted_at IS NULL))""",
        [listed(due), now, _horizon(now)],
    )


def _erase(store: Store, gone: Sequence[int], now: float) -> None:
    ids = [listed(gone)]
    with store.write():
        known = store.column(f"SELECT id FROM messages WHERE id {AMONG}", ids)  # an older backup lacks the latest
        named = _addresses(store, f"message {AMONG}", ids)
        store.execute_many(messages.WRITE_HEADERS, [(each, *messages.Headers(subject=FORGOTTEN)) for each in known])
        if named := named & set(store.column("SELECT address FROM correspondents")):
            unused = named - _addresses(store, "1", [])
            store.execute(f"DELETE FROM correspondents WHERE address {AMONG}", [listed(unused)])
        store.execute(f"UPDATE messages SET forgotten = 1, outdated = 0 WHERE id {AMONG}", ids)
        store.execute(f"UPDATE moves SET reason = ?, refusal = NULL WHERE message {AMONG}", [FORGOTTEN, *ids])
        for table in ("terms", "decisions"):
            store.execute(f"DELETE FROM {table} WHERE message {AMONG}", ids)
        digests.forget_quotes(store, _horizon(now))
        messages.sort_words(store)
        store.execute(f"DELETE FROM words WHERE key {AMONG}", [listed(_unused_words(store))])


def _addresses(store: Store, where: str, parameters: Sequence[str]) -> set[str]:
    """The senders and recipients of those messages, spelled as correspondents are."""
    rows = store.column(f"SELECT DISTINCT sender || ' ' || recipients FROM headers WHERE {where}", parameters)
    return set(map(one_spelling, {address for row in rows for address in row.split()}))


def _remove_models(paths: AccountDir) -> None:
    for snapshot in paths.snapshots():
        with locked(snapshot.with_suffix(".lock")):  # or a training that is under way would carry the words over
            snapshot.unlink(missing_ok=True)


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
