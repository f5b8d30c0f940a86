"""Carries out what a reply means, and words the complaints about what can't be followed."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress

from itmd.digest.replies.grammar import ACCEPT, KEEP, NEW, QUOTES, SKIP, bare, letter_of, without_courtesy
from itmd.digest.replies.parse import Interpreter, cited
from itmd.digest.replies.unquote import Words
from itmd.errors import InputError
from itmd.folders import INBOX, fold
from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering, skip
from itmd.sorting.folder_tree import UnknownFolderError
from itmd.sorting.moves.request import expected_folders, request_move, withdraw
from itmd.sorting.moves.undo import forget_answer
from itmd.store import digests, journal
from itmd.store.digests import Asked, Digest
from itmd.text import counted, shorten

_LETTER_AND_NAME = re.compile(r"\(?([a-z])[).]?\s+(?:new folder:? )?(.+)", re.IGNORECASE)


class Reading:
    """What the user's words say. Changes nothing until `apply`."""

    def __init__(self, account: Account, digest: Digest, words: Words, takes_ok: bool) -> None:
        self._account, self._digest = account, digest
        self._names = account.folders
        self._interpreter = Interpreter(self._names, len(digest.asked))
        self.meaning = self._interpreter.meaning_of(words, takes_ok)

    def apply(self, answering: Answering, written: float) -> list[str]:
        """Return the complaints. Of two lines about one question the later counts, and "ok" goes for the rest."""
        meaning, count = self.meaning, len(self._digest.asked)
        complaints = list(meaning.unclear)
        choices: dict[int, list[str]] = defaultdict(list)
        for statement in meaning.statements:
            for number in statement.numbers:
                choices[number].append(statement.choice)
        if absent := [number for number in choices if not 1 <= number <= count]:
            complaints.append(f"There is no question {absent[0]}: that digest has {counted(count, 'question')}.")
        for number, question in enumerate(self._digest.asked, 1):
            answered = digests.last_answered(self._account.store, question.message)
            if (answered or 0) >= written + 1 or self._was_dealt_with(question):  # a Date has whole seconds
                continue
            is_open = number not in choices and number not in meaning.spared and answered is None
            if meaning.accepts_rest and is_open and question.options:
                choices[number].append("a")
            for choice in reversed(choices[number]):
                try:
                    self._follow(answering, question, choice)
                    break
                except InputError as error:
                    hint = f' To make a folder, write "{number} new" and its name.'
                    complaints.append(f"Question {number}: {error}{hint * isinstance(error, UnknownFolderError)}")
        return list(dict.fromkeys(complaints))

    def _follow(self, answering: Answering, question: Asked, choice: str) -> None:
        if bare(choice).lower() in SKIP:
            self._take_back(answering, question)
            skip(self._account, question.message)
        else:
            answering.answer(question.message, *self._folder_for(question, choice))

    def _take_back(self, answering: Answering, question: Asked) -> None:
        """A skip replaces earlier replies like any other answer, so it mends a wrong tap."""
        account, message = self._account, question.message
        if runs := digests.reply_runs(account.store, message):
            for run in runs:
                forget_answer(account, run, message)
                journal.mark_undone(account.store, run, message, account.now())
            withdraw(account, message)
            request_move(account, answering.run, message, self._last_place(question), question.place, "you skipped it")

    def _last_place(self, question: Asked) -> int:
        """Where it was when asked about, or where itmd has put it since."""
        moves = journal.of_message(self._account.store, question.message)
        begun = [move for move in moves if move.state != journal.MoveState.REQUESTED]
        targets = [move.target for move in begun if move.finished is None or move.finished > self._digest.created]
        return [question.place, *targets][-1]

    def _was_dealt_with(self, question: Asked) -> bool:
        """Whether the user has moved or deleted it since."""
        is_there = expected_folders(self._account, question.message)[self._last_place(question)]
        return not is_there or digests.placed_by_hand_since(self._account.store, question.message, self._digest.created)

    def _folder_for(self, question: Asked, choice: str) -> tuple[str, bool]:
        """Its name, and whether it may be made."""
        word = bare(choice)
        letter = "a" if word.lower() in ACCEPT else letter_of(choice)
        if word.lower() in KEEP:  # where it is, which for a message that itmd filed is not the inbox
            return INBOX if "inbox" in word.lower() else self._name_of(question.place), False
        if letter and (ord(letter) - ord("a") < len(question.options) or not self._names.knows(word)):
            return self._suggestion(question, letter)
        if name := next(filter(self._names.knows, (choice, word)), None):
            return name, False
        if new := NEW.fullmatch(word):
            return self._new_name(question, word, new[1]), True
        if both := _LETTER_AND_NAME.fullmatch(word):  # copied from the digest: "a) Travel"
            with suppress(InputError):
                name, is_new = self._suggestion(question, both[1].lower())
                if fold(both[2]) in (fold(name), fold(name).rpartition("/")[2]):
                    return name, is_new
        if not word:
            raise InputError(f"The number has no answer after it. {_offer(question)}")
        return shorten(word, 200), False

    def _suggestion(self, question: Asked, letter: str) -> tuple[str, bool]:
        index = ord(letter) - ord("a")
        if index >= len(question.options):
            raise InputError(f"There is no suggestion {letter}. {_offer(question)}")
        option = question.options[index]
        return (option.name, True) if option.folder is None else (self._name_of(option.folder), False)

    def _new_name(self, question: Asked, typed: str, name: str) -> str:
        if name.startswith(tuple(QUOTES)):
            shorter = without_courtesy(name)
            name = shorter if shorter.endswith(tuple(QUOTES)) else name
        elif self._may_end_in_other_words(name):
            raise InputError(
                f"{cited(name)} could be one name, or end in other words. "
                "Put the name in quotes, or end the line with it."
            )
        if bare(name) in ("", "NAME"):
            raise InputError('Write the name of the new folder after "new".')
        try:
            self._account.folders.find(typed, question.tree)
        except UnknownFolderError as error:
            # "New Yrok" may be a slip for the folder New York, rather than a wish for a folder Yrok.
            is_near = any(fold(near).rpartition("/")[2].startswith("new ") for near in error.choices[:1])
            if is_near and not typed.lower().startswith("new folder"):
                raise InputError(f'{error} To make a folder, write "new folder" and its name.') from None
        return bare(name)

    def _may_end_in_other_words(self, name: str) -> bool:
        ends = (name[space.end() :] for space in re.finditer(r"\s(?=\d)", name))
        return without_courtesy(name) != name or any(map(self._interpreter.is_an_answer_line, ends))

    def _name_of(self, folder: int) -> str:
        found = self._account.folders.by_id.get(folder)
        if found is None or found.gone:
            raise InputError("That folder has been deleted since. Name another.")
        return found.name


def _offer(question: Asked) -> str:
    choices = [
        f"{chr(ord('a') + index)}) {'new folder ' * (option.folder is None)}{option.name}"
        for index, option in enumerate(question.options)
    ]
    return f"The choices are {', '.join([*choices, 'keep', 'skip'])}, or a folder's name."
