"""Decides, once, on each new message of a tree, and notes how sure the tree's model is."""

from __future__ import annotations

import zlib
from collections.abc import Callable

import msgspec

from itmd.connectors.base import Flag
from itmd.sorting import learning
from itmd.sorting.account import Account
from itmd.sorting.learning import Model
from itmd.sorting.plan import Decision, commit, decide, is_due, urgent_among
from itmd.sorting.status import Outlook, save_outlook
from itmd.store import folders, messages, states
from itmd.store.evidence import Origin
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.journal import RunKind
from itmd.store.states import Standing

# Builds a tree's snapshot. Unless told to wait, it may do so in the background.
Trainer = Callable[[Account, str, bool], None]


def train_here(account: Account, tree: str, wait: bool) -> None:
    learning.train(account, tree)


def fresh_model(account: Account, tree: str, trainer: Trainer = train_here) -> Model:
    if learning.must_train(account, tree):
        trainer(account, tree, True)
    model = learning.current_model(account, tree)
    if model.has_snapshot and not model.learner.stale:
        return model
    trainer(account, tree, not model.has_snapshot)
    return learning.current_model(account, tree)


def file_new_mail(account: Account, inbox: Folder, trainer: Trainer, dry_run: bool) -> list[Decision]:
    """Journal the moves, unless this is a dry run. Loads no model if nothing has happened."""
    store, tree = account.store, inbox.tree
    flags = states.in_inbox(store, inbox.id, [Standing.NEW, Standing.PENDING])
    known, summaries = states.load(store, flags), messages.summaries(store, flags)
    urgent = urgent_among(account, list(summaries.values()), flags)
    due = [summaries[m] for m in flags if m not in urgent and is_due(account, summaries[m], known[m])]
    situation = _situation(account)
    is_unchanged = store.fact(f"situation:{tree}") == situation
    if is_unchanged and not dry_run and all(known[message.id].standing is Standing.PENDING for message in due):
        return []

    model = fresh_model(account, tree, trainer)
    decisions: list[Decision] = []
    if due:
        ids = [message.id for message in due]
        made = model.predict(ids)
        decisions = list(decide(account, inbox, due, made, model.gate))
    if dry_run:
        note_outlook(model)
        return decisions
    # Articles that came before their topics wait for them, for as long as they are unread.
    may_wait = {
        message.id
        for message in due
        if tree != OWN_TREE
        and not flags[message.id] & Flag.SEEN
        and (model.gate.paused or known[message.id].standing is Standing.PENDING)
    }
    waiting = [d for d in decisions if d.message.id in may_wait and not d.target]
    with store.write():
        if due:
            model.remember(Origin.ARRIVAL, ids, made)
        commit(
            account,
            RunKind.FILING,
            [d for d in decisions if d.target or d.message.id not in may_wait],
            Standing.BACKLOG,
        )
        commit(account, RunKind.FILING, waiting, Standing.PENDING)
        store.set_fact(f"situation:{tree}", situation)
    note_outlook(model)
    return decisions


def _situation(account: Account) -> list[object]:
    """Differs whenever the model or its gate may: with the labels, the settings, the folders and the hour."""
    shape = [(f.id, f.role, f.fill, f.keywords) for f in folders.present(account.store).values()]
    settings = msgspec.json.encode([account.config.model, account.config.learning, account.settings.folders, shape])
    return [*states.revision(account.store), zlib.crc32(settings), int(account.now() // 3600)]


def note_outlook(model: Model) -> None:
    gate = model.gate
    outlook = Outlook(gate.paused, int(gate.checked), gate.expected_precision, gate.expected_share)
    save_outlook(model.account, model.scope.tree, outlook)
