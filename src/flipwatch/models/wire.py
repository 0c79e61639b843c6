"""JSON as it goes to and comes from services."""

import base64
import json
from collections.abc import Callable, Mapping
from typing import Any

import orjson

from flipwatch.records import Image, Message, Request, ToolCall


def parse_json(raw: bytes | str) -> Any:
    """None where it is not JSON."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        pass
    # The standard library also reads lone surrogates, which a cut-off reply may end in.
    try:
        text = raw if isinstance(raw, str) else raw.decode("utf-8-sig", "surrogateescape")
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def as_text(value: Any) -> str:
    """Tool arguments and results, which some services give as JSON text and others as values."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """For formats that hold arguments as an object, and so cannot hold malformed ones."""
    arguments = parse_json(call.arguments)
    return arguments if isinstance(arguments, dict) else {}


def text_or_none(value: Any) -> str | None:
    return None if value is None or value == "" else as_text(value)


def token_count(usage: Any, *names: str) -> int | None:
    """The sum of those counts that the service gave."""
    total = None
    if isinstance(usage, dict):
        for name in names:
            if type(count := usage.get(name)) is int and 0 <= count < 2**30:
                total = (total or 0) + count
    return total


def merged(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """`extra` laid over `base`, at every depth. A null removes the key."""
    result = dict(base)
    for key, value in extra.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merged(result[key], value)
        else:
            result[key] = value
    return result


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def base64_of(image: Image) -> str:
    if not image.data:
        raise ValueError(f"the bytes of the image {image.sha256[:12]} were not loaded")
    return base64.b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64_of(image)}"


def images_of(message: Message) -> list[Image]:
    return [part for part in message.parts if isinstance(part, Image)]


def turns_of(
    request: Request, parts_of: Callable[[Message], list[dict[str, Any]]]
) -> tuple[str | None, list[tuple[str, list[dict[str, Any]]]]]:
    """The system prompt, and turns in which `user` and `assistant` alternate.

    For formats in which all the results of one turn's tool calls make up one user turn.
    """
    system = []
    turns: list[tuple[str, list[dict[str, Any]]]] = []
    for message in request.messages:
        role = "assistant" if message.role == "assistant" else "user"
        if message.role == "system":
            system.append(message.text)
        elif turns and turns[-1][0] == role:
            turns[-1][1].extend(parts_of(message))
        elif parts := parts_of(message):
            turns.append((role, parts))
    return "\n\n".join(system) or None, turns
