"""Decides, once, on each new message of a tree, and notes how sure the tree's model is."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from itertools import filterfalse

import msgspec

from itmd.connectors.base import Flag
from itmd.sorting import models
from itmd.sorting.account import Account
from itmd.sorting.filing.decide import Decision, commit, decide, is_due, urgent_among
from itmd.sorting.models import Model
from itmd.sorting.reports.status import GateSummary, save_gate_summary
from itmd.store import messages, states
from itmd.store.evidence import Origin
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.journal import RunKind
from itmd.store.states import FilingState

PENDING_SECONDS = 30 * 24 * 3600

# Builds a tree's snapshot. Unless told to wait, it may do so in the background.
Trainer = Callable[[Account, str, bool], None]


def train_here(account: Account, tree: str, wait: bool) -> None:
    models.train(account, tree)


def fresh_model(account: Account, tree: str, trainer: Trainer = train_here) -> Model:
    if models.must_train(account, tree):
        trainer(account, tree, True)
    model = models.current_model(account, tree)
    lacks_history = models.needs_replay(account, tree)
    if model.has_snapshot and not model.learner.stale and not lacks_history:
        return model
    # Filing is decided once, so it is worth waiting for what may open the gate.
    trainer(account, tree, not model.has_snapshot or (lacks_history and model.gate.paused is not None))
    return models.current_model(account, tree)


def file_new_mail(account: Account, inbox: Folder, trainer: Trainer, dry_run: bool) -> list[Decision]:
    """Journal the moves, unless this is a dry run. Loads no model if nothing has happened."""
    store, tree = account.store, inbox.tree
    fingerprint = _fingerprint(account, tree)
    has_changed = dry_run or store.fact(f"fingerprint:{tree}") != fingerprint
    flags = states.in_inbox(
        store, inbox.id, [FilingState.NEW, FilingState.PENDING] if has_changed else [FilingState.NEW]
    )
    known, summaries = states.load(store, flags), messages.summaries(store, flags)
    urgent = urgent_among(account, list(summaries.values()), flags)
    due = [summaries[m] for m in flags if m not in urgent and is_due(account, summaries[m], known[m])]
    if not due and not has_changed:
        return []

    model = fresh_model(account, tree, trainer)
    note_gate_summary(model)
    ids = [message.id for message in due]
    made = model.predict(ids) if due else None
    decisions = list(decide(account, inbox, due, made, model.gate)) if made else []
    if dry_run:
        return decisions

    def keeps_waiting(decision: Decision) -> bool:
        """Articles that came before their topics wait for them, for as long as they are unread and fresh."""
        message = decision.message
        if tree == OWN_TREE or decision.target or flags[message.id] & Flag.SEEN:
            return False
        is_early = bool(model.gate.paused) or known[message.id].filing_state is FilingState.PENDING
        return is_early and account.now() - message.first_seen < PENDING_SECONDS

    with store.write():
        if made:
            model.remember(Origin.ARRIVAL, ids, made)
        commit(account, RunKind.FILING, list(filterfalse(keeps_waiting, decisions)), FilingState.BACKLOG)
        commit(account, RunKind.FILING, list(filter(keeps_waiting, decisions)), FilingState.PENDING)
        store.set_fact(f"fingerprint:{tree}", fingerprint)
    return decisions


def _fingerprint(account: Account, tree: str) -> int:
    """Differs whenever the tree's model or gate may: with its labels and folders, the settings, and the day."""
    config, store = account.config, account.store
    shape = [(f.id, f.role, f.fill, f.keywords) for f in account.folders.by_name.values() if f.tree == tree]
    labels = states.label_revision(store, [folder for folder, *_ in shape])
    day = account.now() // (24 * 3600)
    return zlib.crc32(
        msgspec.json.encode([config.model, config.learning, account.settings.folders, shape, labels, day])
    )


def note_gate_summary(model: Model) -> None:
    gate = model.gate
    outlook = GateSummary(gate.paused, int(gate.checked), gate.expected_precision, gate.expected_share)
    save_gate_summary(model.account, model.scope.tree, outlook)
