"""Turn a cell, as people write it, into a field's value. A fault is a ValueError with the fix."""

import ast
import json
import math
import re
import sys
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from typing import Any, get_args

from flipwatch.errors import suggest
from flipwatch.files.nested import check_depth
from flipwatch.files.table import plain_name, yes_or_no
from flipwatch.records import Expected

MAX_TEXT_CHARACTERS = 200_000
MAX_NAME_CHARACTERS = 200

_DATES = ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%B %d, %Y")


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def text(value: Any) -> str:
    """Exactly as typed."""
    if not isinstance(value, str):
        return _printed(value)
    if len(value) > MAX_TEXT_CHARACTERS:
        raise ValueError(
            f"{len(value):,} characters are over the limit of {MAX_TEXT_CHARACTERS:,}. Shorten it."
        )
    if not value.isascii() and (half := re.search("[\ud800-\udfff]", value)):
        raise ValueError(f"{half[0]!a} is half of a character. Remove it.")
    return value


def _printed(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    if isinstance(value, date):
        return value.isoformat()
    raise ValueError(f"this must be text, not a {type(value).__name__}. Put quotes around it.")


def trimmed(value: Any) -> str:
    return text(value).strip()


def name(value: Any) -> str:
    """An id or the like: one short line."""
    result = text(value).strip()
    if len(result) > MAX_NAME_CHARACTERS or "\n" in result:
        raise ValueError(f"this must be one line of at most {MAX_NAME_CHARACTERS} characters.")
    return result


def shared_name(value: Any) -> str:
    """A name that many prompts have, kept in memory once."""
    return sys.intern(unicodedata.normalize("NFC", name(value)))


def one_of(literal: Any) -> Callable[[Any], Any]:
    choices = {choice: choice for choice in get_args(literal)}

    def convert(value: Any) -> Any:
        word = text(value)
        if found := choices.get(word) or choices.get(plain_name(word)):
            return found
        raise ValueError(f"unknown value {word[:60]!r}. Choose from: {', '.join(choices)}.")

    return convert


label: Callable[[Any], Expected] = one_of(Expected)


def flag(value: Any) -> bool:
    """A cross is a tick here, since an empty cell is the no."""
    typed = trimmed(value)
    return typed.casefold() == "x" or bool(yes_or_no(typed))


def language(value: Any) -> str:
    """`fr_FR` is `fr`."""
    if not (code := re.fullmatch(r"([a-z]{2,3})([_-]\w+)*", trimmed(value).lower())):
        raise ValueError(f"{text(value)[:60]!r} is no language code. Use ISO 639-1, such as de.")
    return sys.intern(code[1])


def structure(value: Any) -> Any:
    """A cell may hold a list or mapping as JSON, or as pandas prints it."""
    if isinstance(value, str) and re.match(r"""\s*(\{\s*["'}]|\[\s*["'\[\]{])""", value):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(text(value).strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
        raise ValueError("this starts like JSON, but is not valid JSON. Mend it.")
    return value


def items(value: Any, separators: str) -> list[Any]:
    value = structure(value)
    if isinstance(value, str):
        value = [part.strip() for part in re.split(f"[{separators}\n]", value)]
    parts = value if isinstance(value, list | tuple) else [value]
    return [part for part in parts if not is_blank(part)]


def names(value: Any) -> tuple[str, ...]:
    return tuple(sorted({shared_name(part) for part in items(value, "|;,")}))


def markers(value: Any) -> tuple[str, ...]:
    # A wrong guess either way would silently hide leaks or invent them.
    if isinstance(value := structure(value), str) and ", " in value:
        raise ValueError(
            f"is {value[:60]!r} one marker or several? Put | between markers, or write a list "
            'such as ["one, whole marker"].'
        )
    return tuple(dict.fromkeys(trimmed(part) for part in items(value, "|;")))


def mapping(value: Any, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    """Plain JSON data, without the null keys with which Parquet pads its records."""
    if not isinstance(value := structure(value), dict):
        example = ", ".join(f'"{key}": ...' for key in keys or ("name",))
        raise ValueError(f"this must be a mapping, such as {{{example}}}.")
    check_depth(value)
    data: dict[str, Any] = _data(value)
    for key in data if keys else ():
        if key not in keys:
            raise ValueError(f"unknown key {key!r}. {suggest(key, keys)}")
    return data


def _data(value: Any) -> Any:
    if isinstance(value, dict):
        return {text(key): _data(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_data(item) for item in value]
    if isinstance(value, int | float):
        return value if abs(value) < 2**63 else str(value)
    return None if value is None else text(value)


def day(value: Any) -> str:
    """A date in any spelling that has one reading only, which 01/02/2026 has not."""
    typed, readings = re.sub(r"[T ]\d\d?:\d\d.*", "", trimmed(value)), set()
    with suppress(ValueError):
        return date.fromisoformat(typed).isoformat()
    for pattern in _DATES:
        with suppress(ValueError):
            readings.add(datetime.strptime(typed, pattern).date().isoformat())
    if len(readings) != 1:
        fault = "could be either of two days" if readings else "is not a date"
        raise ValueError(f"{typed[:60]!r} {fault}. Write it as YYYY-MM-DD.")
    return readings.pop()
