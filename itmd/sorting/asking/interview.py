"""One person answering one question after another, with a way back."""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from itmd.errors import InputError
from itmd.folders import fold
from itmd.sorting.account import Account
from itmd.sorting.asking import answers
from itmd.sorting.asking.answers import Answered, Answering, Cover
from itmd.sorting.asking.questions import Question, Suggestion, ask
from itmd.sorting.moves.undo import undo_run
from itmd.sorting.reports.message import excerpt_of
from itmd.store import activity, messages
from itmd.store.messages import Summary

REMEMBERED = 200
QUESTIONS_AHEAD = 4


def best_questions(account: Account, tree: str) -> list[Question]:
    """With more of each message's text than the store keeps."""
    return [
        replace(question, message=replace(question.message, snippet=excerpt_of(account, question.message)))
        for question in ask(account, QUESTIONS_AHEAD, tree)
    ]


class Interview:
    def __init__(self) -> None:
        self._shown: Question | None = None
        self._past: deque[tuple[int, Question | None, int | None]] = deque(maxlen=REMEMBERED)  # a skip has no run
        self._last_topic: str | None = None
        self._dice = random.Random(0)

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    def showing(self, account: Account) -> Question | None:
        """A question stays until it is dealt with, so that it never changes under the user's finger."""
        if self._shown and not _is_open(account, self._shown):
            self._shown = None
        return self._shown

    def advance(self, account: Account, best: Sequence[Question], is_current: bool) -> Question | None:
        """Show one that is still open. One chosen before the last answer also offers that answer's folder."""
        still_open = [question for question in best if _is_open(account, question)]
        # A batch lists its audits and spot checks first. Always taking the first would ask little else.
        candidates = still_open if self._shown or self._past else still_open[:1]  # to begin with, the very best
        purpose = self._dice.choice(candidates).purpose if candidates else None
        question = next((question for question in still_open if question.purpose is purpose), None)
        if question and not is_current and self._last_topic:
            question = replace(question, suggestions=_with_topic(question.suggestions, self._last_topic))
        self._shown = question
        return question

    def answer(self, account: Account, message: int, folder: str, create: bool, cover: Cover | None) -> Answered:
        answering = Answering(account)
        answered = answering.answer(message, folder, create, cover)
        self._last_topic = answered.folder.name if answered.folder.is_topic else None
        self._note(message, answering.run)
        return answered

    def skip(self, account: Account, message: int) -> None:
        answers.skip(account, message)
        self._note(message, None)

    def undo(self, account: Account) -> Summary:
        """Take back the last answer or skip, whose question then returns."""
        if not self._past:
            raise InputError("There is no answer left to undo here. Activity has every move.")
        message, question, run = self._past.pop()
        if run is None:
            answers.unskip(account, message)
        elif not undo_run(account, run).taken_back:
            raise InputError("You have dealt with that message since, so itmd leaves it alone.")
        self._shown, self._last_topic = question or self._shown, None
        return messages.summary(account.store, message)

    def _note(self, message: int, run: int | None) -> None:
        question = self._shown if self._shown and self._shown.message.id == message else None
        self._past.append((message, question, run))


def _is_open(account: Account, question: Question) -> bool:
    return activity.is_open_question(account.store, question.message.id, account.now())


def _with_topic(suggestions: Sequence[Suggestion], topic: str) -> list[Suggestion]:
    known = [suggestion for suggestion in suggestions if not suggestion.is_new]
    new = [suggestion for suggestion in suggestions if suggestion.is_new and fold(suggestion.folder) != fold(topic)]
    return list(dict.fromkeys([*known, Suggestion(topic), *new]))
