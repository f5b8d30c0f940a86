"""A TOML file as a typed struct, or an error that names the key and what it should be."""

from __future__ import annotations

import difflib
import re
import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from itmd.errors import ConfigError
from itmd.folders import fold

MAX_BYTES = 1024 * 1024
T = TypeVar("T")


def read_toml(path: Path, shape: type[T]) -> T:
    return parse_toml(read_text(path), path, shape)


def parse_toml(text: str, path: Path, shape: type[T]) -> T:
    """Parse the text of the file at `path`. Paths in it may start with `~`, and are relative to that file."""

    def to_path(_: type, value: Any) -> Path:
        if not isinstance(value, str) or not value.strip() or "\0" in value:
            raise TypeError("Expected a path in quotes")
        try:
            return path.absolute().parent / Path(value).expanduser()
        except RuntimeError:
            raise ValueError(f"There is no home directory for {value!r}") from None

    data = _parse(text, path)
    convert = partial(msgspec.convert, data, shape, dec_hook=to_path)
    try:
        converted: T = convert()
    except msgspec.ValidationError as error:
        raise ConfigError(f"{path}: {_explain(str(error), convert, data, inspect.type_info(shape))}") from None
    return converted


def suggest(word: str, choices: Iterable[str]) -> str:
    """The sentence to put after a complaint about `word`."""
    choices = list(choices)
    longer = [choice for choice in choices if choice.startswith(f"{fold(word)}_")]
    nearest = longer or difflib.get_close_matches(fold(word), choices, n=1)
    return f"Did you mean {' or '.join(map(repr, nearest))}?" if nearest else f"Choose from: {', '.join(choices)}."


def read_text(path: Path) -> str:
    """Read a small UTF-8 file that the user has named."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise ConfigError(f"{path} is larger than 1 MB. Is it the right file?")
        return raw.decode("utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Can't read {path}: {error.strerror}. Check the path and its permissions.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = 'Write each line as key = "value" or [section].'
        if set(text) & set("“”‘’„\u00a0"):
            hint = "It holds curly quotes or no-break spaces: replace them with plain ones."
        elif "\r" in text.replace("\r\n", ""):
            hint = "Its lines end in a bare carriage return: save it with Unix or Windows line ends."
        elif "```" in text:
            hint = "It holds the ``` of a code block: remove those lines."
        raise ConfigError(f"{path} is not valid TOML: {error}. {hint}") from None
    except (RecursionError, ValueError):
        raise ConfigError(f"{path} nests too deeply or holds a huge number. Is it the right file?") from None


def _explain(complaint: str, convert: Callable[[], object], value: Any, shape: inspect.Type) -> str:
    """msgspec's complaint in a user's words. Only a choice is quoted, since a value may be a misplaced password."""
    found = re.fullmatch(r"(.*?)(?: - at (`key` in )?`\$([\w.\[\]]*)`)?", complaint, re.DOTALL)
    assert found
    problem, where, shape = found[1], "", _chosen(shape, value)
    for field, place in re.findall(r"\.(\w+)|\[([\d.]+)\]", found[3] or ""):
        if isinstance(shape, inspect.DictType):
            key = _key_at_fault(value, complaint, convert)
            value, shape, where = value[key], shape.value_type, f"{where}.{key}"
        elif isinstance(shape, inspect.CollectionType):
            value, shape = value[int(place)], shape.item_type
            where += f" no. {int(place) + 1}" if isinstance(shape, inspect.StructType) else ""
        else:
            value, shape, where = value[field], _fields(shape)[field], f"{where}.{field}"
        shape = _chosen(shape, value)
    where = re.sub(r"( no\. \d+)\.", r"\1: ", where.lstrip("."))
    inside, name = f" in [{where}]" if where else "", problem.partition("`")[2].removesuffix("`")
    if found[2]:
        return f"{where} has an empty name. Fill it in."
    if problem.startswith("Object contains unknown field"):
        return f"unknown key {name!r}{inside}. {suggest(name, _fields(shape))}"
    if problem.startswith("Object missing required field"):
        named = ", ".join(_choices(_fields(shape)[name]))
        return f"{name} is missing{inside}. Add it{f', as one of: {named}' if named else ''}."
    if (choices := _choices(shape)) and isinstance(value, str):
        return f"{where} can't be {value!r}. {suggest(value, choices)}"
    if value == [] or (isinstance(value, str) and not value.strip()):
        return f"{where} is empty. Fill it in, or remove it."
    if isinstance(shape, inspect.CustomType) and isinstance(value, str):
        return f"{where}: {problem}."
    return f"{where} must be {_described(shape)}."


def _key_at_fault(table: dict[str, Any], complaint: str, convert: Callable[[], object]) -> str:
    """Find the key of a table such as [accounts] that fails alone in the same way. msgspec does not name it."""
    for key, value in list(table.items()):
        table.clear()
        table[key] = value
        try:
            convert()
        except msgspec.ValidationError as error:
            if str(error) == complaint:
                break
    return key


def _chosen(shape: inspect.Type, value: Any) -> inspect.Type:
    """Of a union, the option that the value was meant as, if that shows."""
    if not isinstance(shape, inspect.UnionType):
        return shape
    options = [option for option in shape.types if not isinstance(option, inspect.NoneType)]
    for option in options:
        if isinstance(option, inspect.StructType):
            if not option.tag_field or not isinstance(value, dict) or value.get(option.tag_field) == option.tag:
                return option
        elif isinstance(option, inspect.CollectionType) == isinstance(value, list):
            return option
    return options[0] if len(options) == 1 else shape


def _fields(shape: inspect.Type) -> dict[str, inspect.Type]:
    """A table's keys, with their types. While its `kind` is unknown, that is its only key."""
    if isinstance(shape, inspect.StructType):
        return {field.encode_name: field.type for field in shape.fields}
    kinds = [option for option in getattr(shape, "types", ()) if isinstance(option, inspect.StructType)]
    return {str(kinds[0].tag_field): inspect.LiteralType(tuple(str(kind.tag) for kind in kinds))}


def _choices(shape: inspect.Type) -> list[str]:
    if isinstance(shape, inspect.EnumType):
        return [member.value for member in shape.cls]
    return list(map(str, shape.values)) if isinstance(shape, inspect.LiteralType) else []


def _described(shape: inspect.Type) -> str:
    match shape:
        case inspect.StructType() | inspect.DictType():
            return "a table, under a heading in single [brackets] or as { key = value }"
        case inspect.CollectionType(item_type=inspect.StructType()):
            return "a list of tables, each under a heading in double [[brackets]]"
        case inspect.CollectionType():
            return "a list. Put it in brackets, [like this]"
        case inspect.BoolType():
            return "true or false, without quotes"
        case inspect.IntType() | inspect.FloatType():
            limits = {"at least": shape.ge, "above": shape.gt, "at most": shape.le, "below": shape.lt}
            within = " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
            number = "a whole number" if isinstance(shape, inspect.IntType) else "a number"
            return f"{number}, without quotes, {within}".rstrip(", ")
        case inspect.StrType(max_length=int(most)):
            return f"text in quotes, of at most {most:,} characters"
    return f"one of {', '.join(map(repr, _choices(shape)))}" if _choices(shape) else "text in quotes"
