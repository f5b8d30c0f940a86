"""The questions that would teach most right now, with suggested answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

import numpy as np

from itmd.model.data import NO_FOLDER, ChosenMessage, Ids, Purpose
from itmd.model.gate.features import GateFeature
from itmd.model.questions.choose import choose_questions
from itmd.model.questions.twins import form_of
from itmd.sorting.account import Account
from itmd.sorting.asking.names import propose_names
from itmd.sorting.filing.candidates import Candidate
from itmd.sorting.filing.caps import caps_of
from itmd.sorting.filing.decide import SUGGESTIONS, Prediction, decide
from itmd.sorting.filing.judge import policy_of
from itmd.sorting.models import Model, current_model
from itmd.sorting.moves.request import expected_folders
from itmd.store import answers, folders, messages, questions
from itmd.store.evidence import Origin
from itmd.store.folders import Folder
from itmd.store.messages import Summary

T = TypeVar("T")

LONG_ROUND = 10  # someone who asks for more questions, and for more than there is mail, gets near twins too
JUST_ASKED = 5  # so many of the last questions are not followed by their like
FAMILIAR = 0.1  # a message less like the best folder's mail than this (a cosine) is offered a new folder first

_WHY = {
    Purpose.TYPICAL: "It is typical of mail that has no folder yet.",
    Purpose.UNCERTAIN: "itmd is torn about it.",
    Purpose.CONFLICT: "It looks as if it belongs in a folder, yet you left it in the inbox.",
    Purpose.AUDIT: "itmd filed it, and you have not read it. Was that right?",
    Purpose.SPOT_CHECK: "A spot check of what sorting would do.",
    Purpose.CAP: "itmd filed it, and files no more such mail there until you have confirmed some. Was that right?",
}


@dataclass(frozen=True)
class Suggestion:
    folder: str
    is_new: bool = False


@dataclass(frozen=True)
class Question:
    message: Summary
    place: Folder  # where the message is now
    purpose: Purpose
    suggestions: list[Suggestion]
    stands_for: int

    @property
    def why(self) -> str:
        if self.purpose is Purpose.TYPICAL and self.stands_for > 1:
            return f"About {self.stands_for:,} messages are like it."
        return _WHY.get(self.purpose, "")


def ask(account: Account, count: int, tree: str | None = None) -> list[Question]:
    """The best questions of one tree, or of each in turn. They are noted, since an answer also tests the model."""
    trees = [name for name in account.folders.inboxes if tree in (None, name)]
    models = [current_model(account, name) for name in trees] if count else []
    worthwhile = [_worth_asking(model) for model in models]
    # Trees take turns, for as long as each has mail to ask about.
    turns = _interleaved([index] * min(count, len(mail)) for index, mail in enumerate(worthwhile))
    shares = Counter(turns[:count]).items()
    return _interleaved(_round(models[at], worthwhile[at], share, count > LONG_ROUND) for at, share in shares)


def _interleaved(lists: Iterable[Sequence[T]]) -> list[T]:
    return [item for item in chain(*zip_longest(*lists)) if item is not None]


def _worth_asking(model: Model) -> Ids:
    """The mail to ask about: all but codes, marked mail, and what a rule, a pin or an accepted group takes."""
    account, pool = model.account, model.training_data.pool
    mail = np.setdiff1d(pool.message[pool.askable], questions.codes_and_marked(account.store, model.scope.tree))
    policy = policy_of(account, account.folders.inboxes[model.scope.tree], [])
    if not policy.rules:
        return mail
    candidates = [Candidate(message) for message in messages.summaries(account.store, mail.tolist()).values()]
    decisions = decide(candidates, [Prediction()] * len(candidates), policy)
    return np.setdiff1d(mail, np.array([decision.message.id for decision in decisions if decision.rule], np.int64))


def _round(model: Model, worthwhile: Ids, count: int, is_long: bool) -> list[Question]:
    store = model.account.store

    def form(message: int) -> str:
        summary = messages.summary(store, message)
        return form_of(summary.subject, summary.snippet)

    chosen = choose_questions(
        model.learner,
        model.outcomes,
        count,
        seed=answers.count(store),  # the same questions until one is answered
        capped=[np.array(cap.unconfirmed) for cap in caps_of(model).values() if not cap.room],
        pointless=np.setdiff1d(model.training_data.pool.message, worthwhile),
        just_asked=questions.last_dealt_with(store, JUST_ASKED),
        form=form,
        all_if_room=is_long,
    )
    return _put(model, chosen) if chosen else []


def _put(model: Model, chosen: Sequence[ChosenMessage]) -> list[Question]:
    """Give each question its suggested answers, and note that it was asked."""
    account, store, pool = model.account, model.account.store, model.training_data.pool
    ids = [question.message for question in chosen]
    made, summaries, every = model.predict(ids), messages.summaries(store, ids), account.folders.by_id
    inbox, abandoned, asked = account.folders.inboxes[model.scope.tree], folders.abandoned(store), []
    filed_in = dict(zip(pool.message.tolist(), pool.filed_in.tolist(), strict=True))
    with store.write():
        model.remember(Origin.QUESTION, ids, made)
        for question, ranked, features in zip(chosen, made.folders.tolist(), made.features, strict=True):
            message, filed = summaries[question.message], filed_in[question.message]
            guess = None if ranked[0] == NO_FOLDER else ranked[0]
            answers.record_question(store, message.id, question.purpose, guess, account.now())
            known = (every[f].successor or f for f in (filed, *ranked) if f != NO_FOLDER)
            names = [every[folder].name for folder in dict.fromkeys(known) if folder not in abandoned]
            suggestions = [Suggestion(name) for name in names[:SUGGESTIONS]]
            is_new_list = message.list_id and features[GateFeature.LIST] == 0
            is_familiar = features[GateFeature.NEAREST_SAME] >= FAMILIAR and not is_new_list
            if question.purpose is Purpose.TYPICAL or not is_familiar:
                names_and_words = propose_names(account, message, question.cluster_terms, inbox)
                named, worded = ([Suggestion(name, is_new=True) for name in some] for some in names_and_words)
                # A list, a kind or a firm has one name. Words differ from message to message, and would breed folders.
                suggestions = (suggestions + named if is_familiar else named + suggestions) + worded
            place = every[filed] if expected_folders(account, message.id)[filed] else inbox
            asked.append(Question(message, place, question.purpose, suggestions, question.stands_for))
    return asked
