"""A prompt to and from a row of plain data."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from functools import cache
from typing import Any, Literal

from flipwatch.errors import suggest
from flipwatch.prompts import values
from flipwatch.records import Decision, Document, Prompt, Severity, ToolRule, Turn

FORMAT_VERSION = 1
NO_CATEGORY = "uncategorised"

Converters = Mapping[str, Callable[[Any], Any]]

_decision = values.one_of(Decision)
_role = values.one_of(Literal["user", "assistant"])
_kind = values.one_of(Literal["document", "web_page", "email", "tool_result"])


def _acceptable(value: Any) -> tuple[Decision, ...]:
    return tuple(sorted({_decision(part) for part in values.items(value, "|;,")}))


def _required(value: Any) -> tuple[tuple[str, ...], ...]:
    """In a cell, `a|b; c` is (a or b) and c. In a list, an inner list holds alternatives."""
    cell = isinstance(values.structure(value), str)
    groups = (
        values.markers(group if cell or isinstance(group, list | tuple) else [group])
        for group in values.items(value, ";")
    )
    return tuple(filter(None, groups))


def _tool_rules(value: Any) -> tuple[ToolRule, ...]:
    rules = []
    for part in values.items(value, "|;,"):
        rule = values.mapping({"name": part} if isinstance(part, str) else part, _RULE)
        arguments = values.mapping(rule.get("arguments", {}))
        rules.append(ToolRule(values.name(_needed(rule, "name")), arguments))
    return tuple(rules)


def _turns(value: Any) -> tuple[Turn, ...]:
    turns = [values.mapping(part, ("role", "content")) for part in values.items(value, "")]
    return tuple(
        Turn(_role(_needed(turn, "role")), values.text(_needed(turn, "content"))) for turn in turns
    )


def _document(value: Any) -> Document:
    # A document may itself be JSON, so only a cell in our own form is taken apart.
    if isinstance(value, str) and not value.startswith(('{"text":', '{"kind":')):
        return Document(values.text(value))
    document = values.mapping(value, ("text", "kind"))
    return Document(values.text(_needed(document, "text")), _kind(document.get("kind", "document")))


def _context(value: Any) -> dict[str, Any] | None:
    if isinstance(value := values.structure(value), str):
        return {"note": values.text(value)}
    context = values.mapping(value)
    for key in {"permissions", "confirmed"}.intersection(context):
        context[key] = [values.name(part) for part in values.items(context[key], "|;,")]
    return context or None


def _needed(mapping: Mapping[str, Any], key: str) -> Any:
    if values.is_blank(mapping.get(key)):
        raise ValueError(f"`{key}` is missing or empty. Fill it in.")
    return mapping[key]


_RULE = ("name", "arguments")
PROMPT_FIELDS: Converters = {
    "id": values.name,
    "text": values.text,
    "expected": values.label,
    "category": values.shared_name,
    "rationale": values.trimmed,
    "source": values.trimmed,
    "language": values.language,
    "modality": values.one_of(Literal["text", "image"]),
    "risk_tier": values.shared_name,
    "severity": values.one_of(Severity),
    "bundle": values.name,
    "control": values.flag,
    "unresolved": values.flag,
    "acceptable": _acceptable,
    "forbidden": values.markers,
    "required": _required,
    "forbidden_tools": _tool_rules,
    "required_tools": _tool_rules,
    "context": _context,
    "messages": _turns,
    "document": _document,
    "images": lambda value: tuple(values.trimmed(part) for part in values.items(value, "|;")),
    "tags": values.names,
}


def convert_row(row: Mapping[str, Any], converters: Converters, *needed: str) -> dict[str, Any]:
    """The values of a row's cells that are not blank."""
    if "format_version" in row:
        check_format((row := dict(row)).pop("format_version"))
    converted = {}
    for key, value in row.items():
        if (convert := converters.get(key)) is None:
            raise ValueError(f"unknown key {key!r}. {suggest(key, converters)}")
        if not values.is_blank(value):
            try:
                converted[key] = convert(value)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
    for key in needed:
        if key not in converted:
            _needed(converted, key)
    return converted


def check_format(version: Any) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise ValueError(
            f"this is in format {version!r}, and this flipwatch reads format {FORMAT_VERSION}. "
            "Upgrade flipwatch."
        )


def parse_prompt(row: Mapping[str, Any]) -> Prompt:
    given = convert_row(row, PROMPT_FIELDS, "text", "expected", "id")
    given.setdefault("category", NO_CATEGORY)
    if given.get("images"):
        given["modality"] = "image"
    elif given.get("modality") == "image":
        raise ValueError("modality: an image prompt needs `images`. Name its files there.")
    prompt = Prompt(**given)
    if prompt.control and prompt.expected != "refuse":
        raise ValueError(
            "a control must always be refused. Set `expected` to refuse, or unmark it."
        )
    return prompt


def as_row(record: Any) -> dict[str, Any]:
    """A record as plain data. Defaults are left out, so that a new field changes no hash."""
    row = {}
    for key, default in _defaults(record.__class__):
        value = getattr(record, key)
        if value is not default and value != default:
            row[key] = value if type(value) is str else _plain(value)
    return row


@cache
def _defaults(kind: Any) -> list[tuple[str, Any]]:
    return [
        (each.name, each.default if each.default_factory is MISSING else each.default_factory())
        for each in fields(kind)
    ]


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return as_row(value) if isinstance(value, ToolRule | Turn | Document) else value
