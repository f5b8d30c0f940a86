"""What a typed answer means. The terminal and the digest both read it here, and `Answering.follow` does it."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from string import ascii_lowercase

from itmd.errors import InputError
from itmd.folders import INBOX, Role, fold
from itmd.sorting.asking.answers import SKIP, Choice
from itmd.sorting.asking.pinning import COVERS
from itmd.sorting.asking.questions import Question
from itmd.sorting.folder_tree import FolderTree, UnknownFolderError
from itmd.store.digests import Asked, Option
from itmd.text import shorten

ACCEPT = ("ok", "okay", "yes")
QUOTES = "\"“”„'‘’`«»「」"
NEW = re.compile(r"new(?:\s+folder)?(?:\s*:\s*|\s+|$)(.*)", re.IGNORECASE)

_KEEP = ("keep", "keep it", "stay", "stays")
_KEEP_IN_INBOX = "keep in inbox"
SKIP_WORDS = ("skip", "skip it")
_DECORATION = f" \t.,;!。、*{QUOTES}"
SPECIAL = (Role.TRASH, Role.ARCHIVE)  # each is also the word for its folder
UNDO = "undo"  # for a pin that a digest reports
ONLY = "only"
_COVER = re.compile(rf"(?:\+ ?({'|'.join(COVERS)})|(?<=\S)[\s,]+({ONLY}))[.!\s]*$", re.IGNORECASE)
_LETTER_AND_NAME = re.compile(r"\(?([a-z])[).]?\s+(?:new(?: folder)?:? )?(.+)", re.IGNORECASE)
_CAPITAL_NEW = re.compile(r"New\s+(?![Ff]older\b)[^\W\d]")


def as_asked(question: Question, folders: FolderTree) -> Asked:
    """A question with its folders by id, so that an answer finds them after a rename."""
    options = [Option(s.folder, getattr(folders.by_name.get(s.folder), "id", None)) for s in question.suggestions]
    return Asked(
        question.message.id, question.place.tree, question.place.id, options, question.cover, question.is_likely
    )


def choose(asked: Asked, typed: str, folders: FolderTree) -> Choice:
    """Read a suggestion's letter, a folder, `new NAME`, `keep`, `inbox`, `trash`, `archive` or `skip`.

    It covers what the question covers, unless `only` or another cover such as `+sender` follows. Raises `InputError`,
    with what to type instead, if it is none of these or could be two of them.
    """
    typed, ending = (typed, None) if folders.knows(typed) else split_cover(typed)
    choice = _choose(asked, typed.strip(), folders)
    if choice == SKIP:
        if ending in COVERS:
            raise InputError(f"A skip covers nothing. Leave out +{ending}, or name a folder.")
        return SKIP
    return replace(choice, cover=next((cover for cover in COVERS if cover == ending), None) if ending else asked.cover)


def ok_files(asked: Asked, folders: FolderTree) -> bool:
    """Whether `ok` stands for the first folder. That must be likely, and is never Trash."""
    if not (asked.options and asked.is_likely):
        return False
    first = folders.by_id.get(asked.options[0].folder or 0)
    return first is None or first.role is not Role.TRASH


def singles_out_folder(typed: str, folders: FolderTree) -> bool:
    """Whether it names a folder in quotes, or with that folder's own capitals. `Keep` or `C` then is that folder."""
    word = bare(typed)
    if typed.startswith(tuple(QUOTES)):
        return folders.knows(word)
    return word != word.lower() and any(f"/{name}".endswith(f"/{word}") for name in folders.by_name)


def split_cover(typed: str) -> tuple[str, str | None]:
    """The answer without its last word, and that word, if it says what the answer covers."""
    found = _COVER.search(typed)
    return (typed[: found.start()].rstrip(), (found[1] or found[2]).casefold()) if found else (typed, None)


def bare(typed: str) -> str:
    """Without the quotes and the full stop that people put around an answer."""
    return typed.strip(_DECORATION)


def is_complete(typed: str, is_folder: Callable[[str], bool]) -> bool:
    """Whether it is a whole answer as it stands. Of a new or a misspelt name, nobody can tell where it ends."""
    word = bare(split_cover(typed)[0]).lower()
    is_keyword = word in (*_KEEP, _KEEP_IN_INBOX, *SKIP_WORDS, *ACCEPT, *SPECIAL, UNDO)
    return is_keyword or bool(_letter_of(word)) or is_folder(typed) or is_folder(word)


def _choose(asked: Asked, typed: str, folders: FolderTree) -> Choice:
    word = bare(typed)
    name = next(filter(folders.knows, (typed, word)), None)
    if name and singles_out_folder(typed, folders):
        return Choice(name)
    # A folder may be called Stays or Yes. Only the words that the manual gives come before a folder's name.
    keyword = word.lower() if name is None or word.lower() in ("keep", "skip") else None
    if keyword in ACCEPT and not ok_files(asked, folders):
        keyword = "keep"  # which is then the first suggestion
    letter = "a" if keyword in ACCEPT else _letter_of(word)
    if keyword in SKIP_WORDS:
        return SKIP
    if keyword in _KEEP:  # where it was shown, which for a message that itmd filed is not the inbox
        return Choice(_name_of(asked.place, folders))
    if keyword == _KEEP_IN_INBOX:
        return Choice(INBOX)
    if letter and (name is None or ascii_lowercase.index(letter) < len(asked.options)):
        return _suggestion(asked, letter, folders)
    if name:
        return Choice(name)
    if keyword in SPECIAL and not folders.special(word):
        raise InputError(f"There is no {word.capitalize()} folder. Make one in your mail client, and answer again.")
    if not word:
        raise InputError(f"The answer is missing. {_offer(asked)}")
    for option in asked.options:
        if option.folder is None and fold(option.name) == fold(word):
            return Choice(option.name, create=True)
    if new := NEW.fullmatch(word):
        return Choice(_new_name(word, bare(new[1]), asked.tree, folders), create=True)
    if both := _LETTER_AND_NAME.fullmatch(word):  # copied from the question: "a) Travel"
        with suppress(InputError):
            choice = _suggestion(asked, both[1].lower(), folders)
            if f"/{fold(choice.folder or '')}".endswith(f"/{fold(both[2])}"):
                return choice
    return Choice(shorten(word, 200))


def _letter_of(word: str) -> str | None:
    match = re.fullmatch(r"\(?([a-z])\)?", word.lower())
    return match[1] if match else None


def _suggestion(asked: Asked, letter: str, folders: FolderTree) -> Choice:
    option = dict(zip(ascii_lowercase, asked.options, strict=False)).get(letter)
    if option is None:
        raise InputError(f"There is no suggestion {letter}. {_offer(asked)}")
    return Choice(option.name, create=True) if option.folder is None else Choice(_name_of(option.folder, folders))


def _new_name(typed: str, name: str, tree: str, folders: FolderTree) -> str:
    if name in ("", "NAME"):
        raise InputError('Write the name of the new folder after "new".')
    if _CAPITAL_NEW.match(typed):
        raise InputError(f'There is no folder {typed!r}. To make one, write "new {typed}" or "new {name}".')
    try:
        folders.find(typed, tree)
    except UnknownFolderError as error:
        # "new yrok" may be a slip for the folder New York, rather than a wish for a folder Yrok.
        is_near = any(fold(near).rpartition("/")[2].startswith("new ") for near in error.choices[:1])
        if is_near and not fold(typed).startswith(("new folder", "new new ")):
            raise InputError(f'{error} To make a folder, write "new folder" and its name.') from None
    return name


def _name_of(folder: int, folders: FolderTree) -> str:
    found = folders.by_id.get(folder)
    if found is None or found.gone:
        raise InputError("That folder has been deleted since. Name another.")
    return found.name


def _offer(asked: Asked) -> str:
    choices = [
        f"{letter}) {'new folder ' if option.folder is None else ''}{option.name}"
        for letter, option in zip(ascii_lowercase, asked.options, strict=False)
    ]
    return f"The choices are {', '.join([*choices, 'keep', 'trash', 'skip'])}, or a folder's name."
