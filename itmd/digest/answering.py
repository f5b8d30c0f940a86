"""Turns the lines of one reply into answers, and into complaints about those that can't be followed."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property

from itmd.digest.grammar import ACCEPT, KEEP, SKIP, Statement, bare, is_plain_choice, letter_of, statements_in
from itmd.digest.quotes import Words
from itmd.errors import InputError
from itmd.folders import INBOX, fold
from itmd.sorting.account import Account
from itmd.sorting.answers import Answering, skip
from itmd.sorting.naming import UnknownFolderError, find_folder
from itmd.sorting.requests import expected_places, request_move, withdraw
from itmd.sorting.undo import forget_answer
from itmd.store import digests, folders, journal
from itmd.store.digests import Asked, Digest
from itmd.text import counted, shorten

MAX_STATEMENTS = 200
NEARLY = 0.8  # how alike a misspelt name is to a folder's
_NEW = re.compile(r"new(?:\s+folder)?(?:\s*:\s*|\s+|$)(.*)", re.IGNORECASE)
_LETTER_AND_NAME = re.compile(r"\(?([a-z])[).]?\s+(?:new folder:? )?(.+)", re.IGNORECASE)


class Reading:
    """What the user's words say. Changes nothing until `apply`."""

    def __init__(self, account: Account, digest: Digest, words: Words, takes_ok: bool) -> None:
        self._account, self._digest = account, digest
        self.statements: list[Statement] = []
        self.unclear: list[str] = []
        prose = 0
        for line in words.own:
            # Many clients put no "-- " before a signature, which can hold a folder's name or a house number.
            may_be_signature = prose > (0 if self.statements else 1)
            found = self._statements_in(line, may_be_signature)
            if may_be_signature and any(self._is_like_a_street(statement.choice) for statement in found):
                self.unclear.append(f"{_cited(line)} may be part of your signature, so it was left out.")
            elif found:
                self.statements += [statement for statement in found if statement.numbers or takes_ok]
            elif not may_be_signature and self._is_meant_as_answer(line):
                self.unclear.append(f"{_cited(line)} does not begin with a question's number, so it was left out.")
            else:
                prose += not line.endswith((":", ","))
        del self.statements[MAX_STATEMENTS:]
        if not self.statements and any(map(self._is_an_answer_line, words.doubtful)):
            self.unclear.append("Your answers could not be told from the quoted mail. Write them above it.")

    @property
    def wording(self) -> str:
        """The same for every copy of a reply, whatever a server has added to it."""
        return "\n".join([*(f"{s.numbers} {s.choice}" for s in self.statements), *self.unclear])

    def apply(self, answering: Answering, written: float) -> list[str]:
        """Return the complaints. Of two lines about one question the later counts, and "ok" goes for the rest."""
        complaints, count = list(self.unclear), len(self._digest.asked)
        choices: dict[int, list[str]] = defaultdict(list)
        for statement in self.statements:
            for number in statement.numbers:
                choices[number].append(statement.choice)
        if absent := [number for number in choices if not 1 <= number <= count]:
            complaints.append(f"There is no question {absent[0]}: that digest has {counted(count, 'question')}.")
        accepts_rest = any(not statement.numbers for statement in self.statements)
        for number, question in enumerate(self._digest.asked, 1):
            answered = digests.last_answered(self._account.store, question.message)
            if (answered or 0) >= written + 1 or self._was_dealt_with(question):  # a Date has whole seconds
                continue
            if accepts_rest and number not in choices and question.options and answered is None:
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
        begun = [move for move in moves if move.state != journal.Step.REQUESTED]
        targets = [move.target for move in begun if move.finished is None or move.finished > self._digest.created]
        return [question.place, *targets][-1]

    def _was_dealt_with(self, question: Asked) -> bool:
        """Whether the user has moved or deleted it since."""
        is_there = expected_places(self._account, question.message)[self._last_place(question)]
        return not is_there or digests.placed_by_hand_since(self._account.store, question.message, self._digest.created)

    def _folder_for(self, question: Asked, choice: str) -> tuple[str, bool]:
        """Its name, and whether it may be made."""
        word = bare(choice)
        letter = "a" if word.lower() in ACCEPT else letter_of(choice)
        if word.lower() in KEEP:  # where it is, which for a message that itmd filed is not the inbox
            return INBOX if "inbox" in word.lower() else self._name_of(question.place), False
        if letter and (ord(letter) - ord("a") < len(question.options) or not self._is_folder(word)):
            return self._suggestion(question, letter)
        if name := next(filter(self._is_folder, (choice, word)), None):
            return name, False
        if new := _NEW.fullmatch(word):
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
        is_quoted, name = name != bare(name), bare(name)
        if name in ("", "NAME"):
            raise InputError('Write the name of the new folder after "new".')
        ends = (name[space.end() :] for space in re.finditer(r"\s(?=\d)", name))
        if not is_quoted and any(map(self._is_an_answer_line, ends)):
            raise InputError(
                f"{_cited(name)} could be one name, or end in another answer. "
                "Put the name in quotes, or each answer on a line of its own."
            )
        try:
            find_folder(self._account, typed, question.tree)
        except UnknownFolderError as error:
            # "New Yrok" may be a slip for the folder New York, rather than a wish for a folder Yrok.
            is_near = any(fold(near).rpartition("/")[2].startswith("new ") for near in error.choices[:1])
            if is_near and not typed.lower().startswith("new folder"):
                raise InputError(f'{error} To make a folder, write "new folder" and its name.') from None
        return name

    def _name_of(self, folder: int) -> str:
        found = folders.every(self._account.store).get(folder)
        if found is None or found.gone:
            raise InputError("That folder has been deleted since. Name another.")
        return found.name

    def _statements_in(self, line: str, may_be_signature: bool) -> list[Statement]:
        """Without an address or a date, whose words are nothing like an answer."""
        expected = range(0) if may_be_signature else range(1, len(self._digest.asked) + 1)
        return [
            statement
            for statement in statements_in(line, self._is_folder)
            if all(number in expected for number in statement.numbers)
            or self._is_answer(statement.choice)
            or get_close_matches(fold(bare(statement.choice)), self._names, 1, NEARLY)
        ]

    def _is_like_a_street(self, choice: str) -> bool:
        return choice.startswith(("New ", "NEW ")) and not is_plain_choice(choice, self._is_folder)

    def _is_answer(self, choice: str) -> bool:
        return is_plain_choice(choice, self._is_folder) or bool(_NEW.match(choice))

    def _is_an_answer_line(self, line: str) -> bool:
        return any(
            max(statement.numbers, default=0) <= len(self._digest.asked) and self._is_answer(statement.choice)
            for statement in statements_in(line, self._is_folder)
        )

    def _is_meant_as_answer(self, line: str) -> bool:
        """Unlike a greeting, a name or "Sent from my phone"."""
        words = [bare(word) for word in line.split()[:50]]
        if not words or (len(line) == 1 and line.isupper()):  # an initial
            return False
        is_short = self._is_answer(line) or words[0].lower() in ACCEPT
        is_about_one = any(
            re.fullmatch(r"#?\d[a-z]?|first|second|third|last|all|both|everything", w.lower()) for w in words
        )
        return is_short or (is_about_one and any(len(word) > 1 and self._is_answer(word) for word in words))

    def _is_folder(self, typed: str) -> bool:
        return fold(typed).strip().strip("/") in self._names

    @cached_property
    def _names(self) -> set[str]:
        """Each folder's whole name and its last parts."""
        paths = [fold(name).split("/") for name in folders.present(self._account.store)]
        return {"/".join(path[start:]) for path in paths for start in range(len(path))}


def _offer(question: Asked) -> str:
    choices = [
        f"{chr(ord('a') + index)}) {'new folder ' * (option.folder is None)}{option.name}"
        for index, option in enumerate(question.options)
    ]
    return f"The choices are {', '.join([*choices, 'keep', 'skip'])}, or a folder's name."


def _cited(line: str) -> str:
    return f'"{shorten(line, 80)}"'
