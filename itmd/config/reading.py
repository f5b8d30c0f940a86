"""A TOML file as a typed struct, or an error that names the key and what it should be."""

from __future__ import annotations

import difflib
import operator
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from itmd.errors import ConfigError
from itmd.folders import fold

MAX_BYTES = 1024 * 1024
T = TypeVar("T")
_LIMITS = {"at least": operator.ge, "above": operator.gt, "at most": operator.le, "below": operator.lt}


def read_toml(path: Path, shape: type[T]) -> T:
    return parse_toml(read_text(path), path, shape)


def parse_toml(text: str, path: Path, shape: type[T]) -> T:
    """Paths in the text may start with `~`, and are relative to the directory of its file."""

    def to_path(_: type, value: Any) -> Path:
        if not isinstance(value, str) or not value.strip() or "\0" in value:
            raise TypeError("Expected a path in quotes")
        try:
            return path.absolute().parent / Path(value).expanduser()
        except RuntimeError:
            raise ValueError(f"There is no home directory for {value!r}") from None

    data = _parse(text, path)
    try:
        return msgspec.convert(data, shape, dec_hook=to_path)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{path}: {_fault(data, inspect.type_info(shape), '') or _plain(error)}") from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """The sentence to put after a complaint about `word`."""
    choices = list(choices)
    longer = [choice for choice in choices if choice.startswith(f"{fold(word)}_")]
    nearest = longer or difflib.get_close_matches(fold(word), choices, n=1)
    return f"Did you mean {' or '.join(map(repr, nearest))}?" if nearest else f"Choose from: {', '.join(choices)}."


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise ConfigError(f"{path} is larger than 1 MB. Is it the right file?")
        return raw.decode("utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Can't read {path}: {error.strerror}. Check the path and its permissions.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not saved as UTF-8, which TOML requires. Save it again as UTF-8.") from None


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


def _plain(error: msgspec.ValidationError) -> str:
    return str(error).replace("$.", "").replace(" | null", "") + "."


def _fault(value: Any, shape: inspect.Type, where: str) -> str | None:
    """The first fault below `where`, in better words than msgspec's, which lack table names and suggestions."""
    if isinstance(shape, inspect.UnionType):
        options = [option for option in shape.types if not isinstance(option, inspect.NoneType)]
        tagged = {
            str(option.tag): option for option in options if isinstance(option, inspect.StructType) and option.tag
        }
        if tagged and isinstance(value, dict):
            if "kind" not in value:
                return f"[{where}] needs a kind. Choose from: {', '.join(tagged)}."
            return _choice(value["kind"], tagged, f"{where}.kind") or _fault(value, tagged[value["kind"]], where)
        return _fault(value, options[0], where) if len(options) == 1 or tagged else None
    if isinstance(shape, inspect.LiteralType):
        return _choice(value, shape.values, where)
    if isinstance(shape, inspect.EnumType):
        return _choice(value, [member.value for member in shape.cls], where)
    if isinstance(shape, inspect.StructType) and isinstance(value, dict):
        return _table_fault(value, shape, where)
    if isinstance(shape, inspect.DictType) and isinstance(value, dict):
        return _first(_fault(item, shape.value_type, f"{where}.{key}") for key, item in value.items())
    if isinstance(shape, inspect.VarTupleType | inspect.ListType):
        if not isinstance(value, list):
            return f"{where} must be a list. Put it in brackets, [like this]."
        if len(value) < (shape.min_length or 0):
            return f"{where} is empty. Put at least {shape.min_length} in it."
        return _first(_fault(item, shape.item_type, where) for item in value)
    return f"{where} must be {wanted}." if (wanted := _wanted(value, shape)) else None


def _wanted(value: Any, shape: inspect.Type) -> str | None:
    """What a single value should be, if it is not. It is never quoted, since it could be a misplaced password."""
    match shape:
        case inspect.StructType() | inspect.DictType():
            return "a table, under a heading in single [brackets]"
        case inspect.BoolType() if not isinstance(value, bool):
            return "true or false, without quotes"
        case inspect.StrType() | inspect.CustomType() if not isinstance(value, str):
            return "text in quotes"
        case inspect.StrType() | inspect.CustomType() if not value.strip():
            return "more than empty text. Fill it in, or remove it"
        case inspect.IntType() | inspect.FloatType():
            is_whole = isinstance(shape, inspect.IntType)
            if type(value) not in ((int,) if is_whole else (int, float)):
                return f"a {'whole ' * is_whole}number, without quotes"
            limits = {words: getattr(shape, test.__name__) for words, test in _LIMITS.items()}
            if any(limit is not None and not _LIMITS[words](value, limit) for words, limit in limits.items()):
                return " and ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
    return None


def _table_fault(table: dict[str, Any], shape: inspect.StructType, where: str) -> str | None:
    fields = {field.encode_name: field for field in shape.fields}
    inside = f" in [{where}]" if where else ""
    for key in table:
        if key not in fields and key != shape.tag_field:
            return f"unknown key {key!r}{inside}. {suggest(key, fields)}"
    for name, field in fields.items():
        if field.required and name not in table:
            return f"{name} is missing{inside}. Add it."
    return _first(
        _fault(table[name], fields[name].type, f"{where}.{name}".lstrip(".")) for name in fields if name in table
    )


def _choice(value: Any, choices: Iterable[Any], where: str) -> str | None:
    choices = list(choices)
    return None if value in choices else f"{where} can't be {value!r}. {suggest(str(value), map(str, choices))}"


def _first(faults: Iterable[str | None]) -> str | None:
    return next(filter(None, faults), None)
