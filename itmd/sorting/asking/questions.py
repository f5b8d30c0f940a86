"""The questions that would teach most right now, with suggested answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

from itmd.folders import Role, fold, role_of
from itmd.model import data
from itmd.model.data import NO_FOLDER, Purpose
from itmd.model.gate.features import GateFeature
from itmd.model.questions.choose import choose_questions
from itmd.sorting.account import Account
from itmd.sorting.models import Model, current_model
from itmd.sorting.moves.request import expected_folders
from itmd.store import answers, messages
from itmd.store.evidence import Origin
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.messages import Summary

T = TypeVar("T")

SUGGESTIONS = 3
PROPOSALS = 2
FAMILIAR = 0.1  # a message less like the best folder's mail than this (a cosine) is offered a new folder first

_WHY = {
    Purpose.TYPICAL: "It is typical of mail that has no folder yet.",
    Purpose.UNCERTAIN: "itmd is torn about it.",
    Purpose.CONFLICT: "It looks as if it belongs in a folder, yet you left it in the inbox.",
    Purpose.AUDIT: "itmd filed it, and you have not read it. Was that right?",
    Purpose.SPOT_CHECK: "A spot check of what sorting would do.",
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
    seed = answers.count(account.store)  # the same questions until one is answered
    # Trees take turns, for as long as each has mail to ask about.
    turns = _interleaved(
        [index] * min(count, int(m.training_data.pool.askable.sum())) for index, m in enumerate(models)
    )
    shares = Counter(turns[:count])
    return _interleaved(
        _put(models[index], choose_questions(models[index].learner, models[index].outcomes, share, seed))
        for index, share in shares.items()
    )


def _interleaved(lists: Iterable[Sequence[T]]) -> list[T]:
    return [item for item in chain(*zip_longest(*lists)) if item is not None]


def _put(model: Model, chosen: Sequence[data.ChosenMessage]) -> list[Question]:
    if not chosen:
        return []
    account, store = model.account, model.account.store
    ids = [int(question.message) for question in chosen]
    made, summaries, every = model.predict(ids), messages.summaries(store, ids), account.folders.by_id
    inbox, questions = account.folders.inboxes[model.scope.tree], []
    filed_in = dict(
        zip(model.training_data.pool.message.tolist(), model.training_data.pool.filed_in.tolist(), strict=True)
    )
    with store.write():
        model.remember(Origin.QUESTION, ids, made)
        for message, question, ranked, features in zip(ids, chosen, made.folders.tolist(), made.features, strict=True):
            guess = None if ranked[0] == NO_FOLDER else ranked[0]
            answers.record_question(store, message, question.purpose, guess, account.now())
            place = every[filed_in[message]] if expected_folders(account, message)[filed_in[message]] else inbox
            known = [folder for folder in dict.fromkeys([filed_in[message], *ranked]) if folder != NO_FOLDER]
            suggestions = [Suggestion(every[folder].name) for folder in known[:SUGGESTIONS]]
            is_new_list = summaries[message].list_id and features[GateFeature.LIST] == 0
            is_familiar = features[GateFeature.NEAREST_SAME] >= FAMILIAR and not is_new_list
            if question.cluster_terms or not is_familiar:
                named, worded = _proposals(account, summaries[message], question.cluster_terms, inbox, every)
                # A list or a site has one name. Words differ from message to message, and would breed folders.
                suggestions = (suggestions + named if is_familiar else named + suggestions) + worded
            questions.append(Question(summaries[message], place, question.purpose, suggestions, question.stands_for))
    return questions


def _proposals(
    account: Account, message: Summary, keys: Sequence[int], inbox: Folder, every: Mapping[int, Folder]
) -> tuple[list[Suggestion], list[Suggestion]]:
    """Names for a new folder: those of the message's list or site, and words that set its like apart."""
    spelled = messages.words(account.store, keys)
    terms = [f"list:{message.list_id}"] * bool(message.list_id) + [spelled[key] for key in keys if key in spelled]
    taken = {fold(folder.name).rpartition("/")[2] for folder in every.values() if folder.gone is None}
    is_word: dict[str, bool] = {}
    for term in terms:
        name = _name_from(term)
        if name and fold(name) not in taken and role_of(name, {}) is Role.TOPIC and len(is_word) < PROPOSALS:
            is_word.setdefault(name if inbox.tree == OWN_TREE else f"{inbox.name}/{name}", ":" not in term)
    proposals = [Suggestion(name, is_new=True) for name in is_word]
    return [p for p in proposals if not is_word[p.folder]], [p for p in proposals if is_word[p.folder]]


def _name_from(term: str) -> str | None:
    kind, colon, value = term.partition(":")
    if not colon:
        return term.capitalize() if term.isalpha() and (len(term) > 2 or not term.isascii()) else None
    parts = value.split(".")
    name = {"list": parts[0], "group": parts[-1], "domain": parts[-2 if len(parts) > 1 else 0]}.get(kind, "")
    return name.capitalize() if 2 < len(name) <= 30 and name.replace("-", "").isalnum() else None
