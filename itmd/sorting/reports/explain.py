"""Why a message was filed, or was not."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.folders import Role
from itmd.model.data import NO_FOLDER, Basis
from itmd.sorting.account import Account
from itmd.sorting.filing.candidates import stored_candidates
from itmd.sorting.filing.decide import held_back
from itmd.sorting.filing.judge import policy_of
from itmd.sorting.models import current_model
from itmd.store import journal, locations, messages, states
from itmd.store.folders import Folder
from itmd.store.journal import MoveState
from itmd.store.messages import Category, Summary
from itmd.store.states import FilingState, State
from itmd.text import local_time

DECIDING_TERMS = 12

_TAUGHT = {
    Basis.FOUND: "It was in {} at the first sync, and teaches that folder.",
    Basis.DELIVERED: "It was delivered straight to {}, and teaches that folder.",
    Basis.MOVED: "You put it in {}, and itmd has learned from that.",
    Basis.ANSWERED: "You answered {}.",
    Basis.COVERED: "Your answer for all mail from its sender or list put it in {}.",
    Basis.ACCEPTED: "You accepted {} for it, along with a group of others.",
    Basis.CONFIRMED: "You read it in {} and left it there, which confirms the filing.",
    Basis.JUNKED: "You moved it to {}, so it teaches nothing.",
}


@dataclass(frozen=True)
class Explanation:
    message: Summary
    places: list[Folder]
    story: list[str]  # what happened to it, and why
    ranking: list[tuple[Folder, float]]  # by today's model: the best folders with their shares of its belief
    confidence: float | None  # that the first of them is right
    terms: list[tuple[str, float]]  # what speaks for `favoured`, strongest first
    favoured: Folder | None  # where itmd filed it, or else today's best guess


def explain(account: Account, message: int) -> Explanation:
    store = account.store
    summary, every = messages.summary(store, message), account.folders.by_id
    places = [every[folder] for folder in dict.fromkeys(copy.folder for copy in locations.copies_of(store, message))]
    state = states.load(store, [message]).get(message)
    if state is None:
        why = summary.snippet if summary.category == Category.UNREADABLE else "It is a digest, or a reply to one."
        return Explanation(summary, places, [why, "It is never learned from or filed."], [], None, [], None)

    story, model = _story(account, summary, state, places), current_model(account, state.tree)
    made = model.predict([message])
    shares = zip(made.folders[0].tolist(), made.scores[0].tolist(), strict=True)
    ranking = [(every[folder], share) for folder, share in shares if folder != NO_FOLDER]
    if not ranking:
        return Explanation(summary, places, story, [], None, [], None)
    favoured = every[state.filed_in] if state.filed_in and every[state.filed_in].is_topic else ranking[0][0]
    contributions = model.learner.explain(model.training_data.read(np.array([message])), favoured.id)
    spelled = messages.words(store, [key for key, _ in contributions])
    terms = [(spelled[key], float(pull)) for key, pull in contributions if key in spelled and pull > 0][:DECIDING_TERMS]
    return Explanation(summary, places, story, ranking, float(model.gate.confidence(made)[0]), terms, favoured)


def _story(account: Account, message: Summary, state: State, places: list[Folder]) -> list[str]:
    store, every = account.store, account.folders.by_id
    moves = journal.of_message(store, message.id)
    story = [
        f"{local_time(move.finished) if move.finished else 'Soon'}: "
        f"{'moved' if move.state == MoveState.DONE else 'moves'} to {every[move.target].name} ({move.reason})."
        for move in moves
    ]
    decision = journal.why_dropped(store, message.id) or journal.decision_on(store, message.id)
    if decision and not any(move.is_own_idea for move in moves):
        story.insert(0, f"It was not filed: {decision.rstrip('.')}.")
    story += [_TAUGHT[Basis(basis)].format(every[folder].name) for folder, basis in state.labels.items()]
    if state.labels or not any(place.role is Role.INBOX for place in places):
        return story or ["It has never been itmd's to file."]
    return [*story, _prospect(account, message, state)]


def _prospect(account: Account, message: Summary, state: State) -> str:
    flags = min(copy.flags or 0 for copy in locations.copies_of(account.store, message.id))
    if state.filing_state is FilingState.HELD:
        return "You flagged it or put it here, so itmd leaves it alone."
    candidates = stored_candidates(account, {message.id: flags})
    inbox = account.folders.inboxes.get(state.tree)
    if inbox and (held := held_back(candidates, policy_of(account, inbox, candidates)).get(message.id)):
        return f"{held.reason[0].upper()}{held.reason[1:]}."
    if state.filing_state is FilingState.BACKLOG:
        return "It is backlog: only an answer or `itmd sort` moves it."
    if state.filing_state is FilingState.PENDING:
        return "It is routed once itmd is sure of a topic for it."
    return "It has its folder." if state.filing_state is FilingState.FILED else "Filing it is not due yet."
