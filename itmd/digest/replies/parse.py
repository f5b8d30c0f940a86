"""Which of the user's lines are answers, which are prose or a signature, and which can't be told."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from itmd.digest.replies.grammar import OK, SORT, Statement, statements_in
from itmd.digest.replies.unquote import Passage, Words
from itmd.sorting.asking.choices import ACCEPT, NEW, bare, is_complete, split_cover
from itmd.sorting.folder_tree import FolderTree
from itmd.text import shorten

MAX_STATEMENTS = 200
_STREET = re.compile(r"\d+,?\s+(New|NEW) ")  # autocorrect's "1. New Taxes" has a full stop, and no address does
_QUESTION = re.compile(r"#?\d[a-z]?[:)]?|first|second|third|last|all|both|everything", re.IGNORECASE)
_EXCEPTION = re.compile(r"(but|except|apart from|other than|not|only)\b", re.IGNORECASE)


@dataclass
class Meaning:
    statements: list[Statement] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)  # complaints
    spared: set[int] = field(default_factory=set)  # questions that a line which was left out may be about
    has_stray_line: bool = False  # one that was left out, and may be about anything

    @property
    def accepts_rest(self) -> bool:
        return OK in self.statements

    @property
    def sorts(self) -> bool:
        return SORT in self.statements and not self.has_stray_line

    @property
    def wording(self) -> str:
        """The same for every copy of a reply, whatever a server has added to it."""
        return "\n".join([*(f"{s.numbers} {s.choice}" for s in self.statements), *self.unclear])


class Interpreter:
    """For the replies to a digest with so many questions."""

    def __init__(self, names: FolderTree, questions: int) -> None:
        self._names, self._questions = names, questions

    def meaning_of(self, words: Words, takes_ok: bool) -> Meaning:
        meaning = Meaning()
        for passage in words.passages:
            self._read(passage, meaning, takes_ok)
        del meaning.statements[MAX_STATEMENTS:]
        meaning.unclear += [
            f'"{word.choice}" was left out too, since that line may be an exception to it.'
            for word in (OK, SORT)
            if meaning.has_stray_line and word in meaning.statements
        ]
        if not meaning.statements and any(map(self.is_an_answer_line, words.doubtful)):
            meaning.unclear.append("Your answers could not be told from the quoted mail. Write them above it.")
        return meaning

    def is_an_answer_line(self, line: str) -> bool:
        return any(
            not statement.numbers or (max(statement.numbers) <= self._questions and self._is_answer(statement.choice))
            for statement in statements_in(line, self._names.knows)
        )

    @property
    def _numbers(self) -> range:
        return range(1, self._questions + 1)

    def _read(self, passage: Passage, meaning: Meaning, takes_ok: bool) -> None:
        prose = 0
        for line in passage.lines:
            # Many clients put no "-- " before a signature, which can hold a folder's name or a house number.
            may_be_signature = prose > (0 if meaning.statements else 1)
            found = self._statements_in(line, may_be_signature)
            numbers = {number for statement in found for number in statement.numbers}
            is_repeated = any(numbers.intersection(statement.numbers) for statement in meaning.statements)
            is_like_a_street = found and (may_be_signature or is_repeated) and self._is_like_a_street(line, found[0])
            if is_like_a_street or (may_be_signature and found == [SORT]):
                meaning.unclear.append(f"{cited(line)} may be part of your signature, so it was left out.")
                meaning.spared |= numbers
            elif found:
                is_for_all = takes_ok and not passage.is_below_question
                meaning.statements += [statement for statement in found if statement != OK or is_for_all]
                if takes_ok and not is_for_all and OK in found:
                    meaning.unclear.append(
                        '"ok" below a question could mean that one or all of them, so it was left out. '
                        "Put the question's number before it, or write it above the quoted mail."
                    )
            elif not may_be_signature and self._is_meant_as_answer(line, meaning):
                meaning.unclear.append(f"{cited(line)} does not begin with a question's number, so it was left out.")
                meaning.spared.update(self._numbers)
                meaning.has_stray_line = True
            else:
                prose += not line.endswith((":", ","))

    def _statements_in(self, line: str, may_be_signature: bool) -> list[Statement]:
        """Without an address or a date, whose words are nothing like an answer."""

        def is_expected(statement: Statement) -> bool:
            is_one_word = bare(split_cover(statement.choice)[0]).isalpha()
            return all(number in self._numbers for number in statement.numbers) and (
                is_one_word or not may_be_signature
            )

        return [
            statement
            for statement in statements_in(line, self._names.knows)
            if not statement.numbers
            or is_expected(statement)
            or self._is_answer(statement.choice)
            or self._names.nearly_knows(bare(split_cover(statement.choice)[0]))
        ]

    def _is_like_a_street(self, line: str, statement: Statement) -> bool:
        return bool(_STREET.match(line)) and not is_complete(statement.choice, self._names.knows)

    def _is_answer(self, choice: str) -> bool:
        return is_complete(choice, self._names.knows) or bool(NEW.match(choice))

    def _is_meant_as_answer(self, line: str, so_far: Meaning) -> bool:
        """Unlike a greeting, a name or "Sent from my phone"."""
        words = [bare(word) for word in line.split()[:50]]
        if not words or (so_far.statements and line.isupper() and len(line) == 1):  # an initial
            return False
        if self._is_answer(line) or words[0].lower() in ACCEPT or (words[0].lower() == "sort" and len(words) == 2):
            return True
        if (so_far.accepts_rest or so_far.sorts) and _EXCEPTION.match(line):
            return True
        if all(re.fullmatch("[a-e]", word) for word in [words[0].lower(), *words[1:]]):  # a letter for each question
            return True
        # A lone letter is also a word of prose, but hardly the last one.
        choices = [word for word in words if len(word) > 1] + words[-1:]
        return any(map(_QUESTION.fullmatch, words)) and any(map(self._is_answer, choices))


def cited(line: str) -> str:
    return f'"{shorten(line, 80)}"'
