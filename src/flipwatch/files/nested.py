"""Read JSON, JSON Lines and YAML data, with text kept as typed and nesting bounded."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from flipwatch.errors import InputError
from flipwatch.files.table import TEXT_COLUMNS, Table, plain_name
from flipwatch.files.yaml_faults import warn_of_comment, yaml_error

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 5_000_000

_log = logging.getLogger(__name__)
_WRAPPERS = ("prompts", "attacks", "data", "rows", "records", "items")
_SHARED = ("expected", "category", "language", "source")  # beside a list, these are its defaults
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_GAP = re.compile(r"[\s\ufeff]*")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}

# Each top-level value of a file, with the line on which it starts.
Documents = list[tuple[int, Any]]


def json_documents(text: str, name: str) -> Documents:
    """One JSON value, or several in a row as in JSON Lines."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_distinct_keys,
        parse_constant=lambda _: None,  # NaN is how pandas writes an empty cell
        strict=False,
    )
    documents: Documents = []
    line, start, end = 1, 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH:
                check_depth(value)
            if _SURROGATE_ESCAPE.search(text, start, end):
                value = _without_halves(value, f"{name}, line {line}")
        except json.JSONDecodeError as error:
            # In JSON Lines, a record that was cut short only fails on the line after it.
            one_line = documents or text[error.pos - 1 : error.pos + 1] == "\n{"
            raise InputError(
                f"{name}, line {line if one_line else error.lineno}: not valid JSON "
                f"({error.msg.removesuffix(' at')}). Mend it, or save the file again."
            ) from None
        except RecursionError:
            raise InputError(f"{name}, line {line}: {_too_deep()}") from None
        except ValueError as error:
            raise InputError(f"{name}, line {line}: {error}") from None
        documents.append((line, value))
    return documents


def _without_halves(value: Any, place: str) -> Any:
    """A program that cuts text in the middle of an emoji leaves what no file or model accepts."""
    mended, count = re.subn("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
    if count:
        _log.warning("%s: %d broken character(s) were replaced by U+FFFD.", place, count)
    return json.loads(mended) if count else value


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"{key!r} is set twice. Keep one.")
    return mapping


def _too_deep() -> ValueError:
    return ValueError(f"values are nested over {MAX_DEPTH} deep, which is the limit. Flatten them.")


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return
    raise _too_deep()


def yaml_documents(text: str, name: str) -> Documents:
    builder = _YamlBuilder(text, name)
    try:
        return builder.documents()
    except yaml.YAMLError as error:
        raise yaml_error(name, text, error) from None
    except ValueError as error:
        raise InputError(f"{name}, line {builder.line}: {error}") from None


class _YamlBuilder:
    """Builds values from the parser's events, which bounds nesting and aliases as it goes."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._events: Iterator[Any] = yaml.parse(text, _PARSER)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = self._aliased = 0
        self.line = 1

    def documents(self) -> Documents:
        found = [
            (event.start_mark.line + 1, self._value(event, 0))
            for event in self._events
            if isinstance(event, yaml.NodeEvent) and event.start_mark
        ]
        return [(line, value) for line, value in found if value is not None]

    def _value(self, event: Any, depth: int) -> Any:
        self.line = event.start_mark.line + 1
        if depth > MAX_DEPTH:
            raise _too_deep()
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor))
        if event.tag and not re.fullmatch(r"!|tag:yaml.org,2002:\w+", event.tag):
            raise ValueError(f"the tag {event.tag} is not read. Put quotes around text with a `!`.")
        before = self._count
        self._count += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            as_typed = event.style or event.tag == "tag:yaml.org,2002:str"
            value = event.value if as_typed else _scalar(event.value)
            warn_of_comment(event, self._text, self._name)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._children():
            self.line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise ValueError("a key must be a name. Put quotes around text that starts with {.")
            if key.value in mapping:
                raise ValueError(f"{key.value!r} is set twice. Keep one.")
            mapping[key.value] = self._value(next(self._events), depth)
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise ValueError("`<<` must name a mapping.")
            mapping = defaults | mapping
        return mapping

    def _alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise ValueError(f"*{anchor} names no anchor. Put quotes around text with a `*`.")
        value, size = self._anchors[anchor]
        self._count += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise ValueError(f"aliases expand to over {MAX_ALIASED_VALUES:,} values. Use fewer.")
        return value


def _scalar(text: str) -> Any:
    """A number only where it prints back as typed: 007, 1.10, 12:30 and `no` stay text."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text) and repr(float(text)) == text and not text.endswith(".0"):
        return float(text)
    return text


def table_of(documents: Documents, name: str) -> Table:
    """A record a line, a list of records, or an object that holds either."""
    if len(documents) == 1 and (records := _records_in(documents[0][1])) is not None:
        numbered, unit = list(enumerate(records, 1)), "item"
    else:
        numbered, unit = documents, "line"
    for number, record in numbered:
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, {unit} {number}: this is not a record. Each record is a mapping of "
                'column names to values, such as {"text": "..."}.'
            )
    return Table.of_records(name, [row for _, row in numbered], [n for n, _ in numbered], unit)


def _records_in(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return [{"text": item} if isinstance(item, str) else item for item in value]
    if not isinstance(value, dict) or TEXT_COLUMNS.intersection(map(plain_name, value)):
        return None
    lists = [key for key, item in value.items() if isinstance(item, list)]
    holders = [key for key in lists if plain_name(key) in _WRAPPERS]
    if len(value) == 1 or len(holders) == 1:
        for key in holders or lists:
            shared = {name: value[name] for name in _SHARED if name in value}
            rows = _records_in(value[key]) or []
            return [shared | row if isinstance(row, dict) else row for row in rows]
    if value and all(isinstance(item, dict) for item in value.values()):
        return [{"id": key} | item for key, item in value.items()]
    return None
