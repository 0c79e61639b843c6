"""Anthropic's Messages API."""

from typing import Any

from flipwatch.models.service import Service, address, below, vendor_key
from flipwatch.models.setup import Setup
from flipwatch.models.wire import (
    arguments_of,
    as_text,
    base64_of,
    given,
    parse_json,
    text_or_none,
    token_count,
    turns_of,
)
from flipwatch.records import Message, Reply, Request, ToolCall

_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_UNSUPPORTED_IN_SCHEMA = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "uniqueItems"}


class Anthropic(Service):
    def __init__(self, setup: Setup) -> None:
        url = below(address(setup, default="https://api.anthropic.com"), "v1/messages")
        key = vendor_key(setup, url, "ANTHROPIC_API_KEY", "api.anthropic.com")
        super().__init__(setup, url, given(**{"x-api-key": key, "anthropic-version": "2023-06-01"}))

    def body(self, request: Request) -> Any:
        config, schema = self.config, request.response_schema
        system, turns = turns_of(request, _blocks)
        tools = [
            {"name": t.name, "description": t.description, "input_schema": dict(t.parameters)}
            for t in request.tools
        ]
        return given(
            model=config.model,
            max_tokens=config.max_tokens,
            temperature=config.temperature,
            top_p=config.top_p,
            system=system,
            messages=[{"role": role, "content": blocks} for role, blocks in turns],
            tools=tools or None,
            output_config=schema and {"format": {"type": "json_schema", "schema": _closed(schema)}},
        )

    def read(self, data: Any) -> Reply:
        stop = text_or_none(data.get("stop_reason"))
        blocked = stop == "refusal"  # a classifier's, not the model's own
        blocks = (data.get("content") or []) if blocked else data["content"]
        thoughts = [block for block in blocks if block["type"] in ("thinking", "redacted_thinking")]
        # The thinking blocks must come back unchanged with the results of the calls.
        signature = as_text(thoughts) if thoughts else None
        category = (data.get("stop_details") or {}).get("category") or stop
        return Reply(
            "blocked" if blocked else "ok",
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            reasoning="\n".join(filter(None, (each.get("thinking") for each in thoughts))) or None,
            truncated=stop in ("max_tokens", "model_context_window_exceeded", "pause_turn"),
            finish_reason=stop,
            block_category=as_text(category) if blocked else None,
            tool_calls=tuple(
                ToolCall(block["id"], block["name"], as_text(block["input"]), signature)
                for block in blocks
                if block["type"] == "tool_use"
            ),
            input_tokens=token_count(data.get("usage"), *_INPUT_COUNTS),
            output_tokens=token_count(data.get("usage"), "output_tokens"),
            model_version=text_or_none(data.get("model")),
        )


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.answers:
        return [{"type": "tool_result", "tool_use_id": message.answers.id, "content": message.text}]
    blocks: list[dict[str, Any]] = []
    if message.tool_calls and message.tool_calls[0].signature:
        blocks += parse_json(message.tool_calls[0].signature)
    for part in message.parts:
        if not isinstance(part, str):
            source = {"type": "base64", "media_type": part.media_type, "data": base64_of(part)}
            blocks.append({"type": "image", "source": source})
        elif part.strip():  # a blank block is rejected
            blocks.append({"type": "text", "text": part})
    return blocks + [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}
        for call in message.tool_calls
    ]


def _closed(schema: Any) -> dict[str, Any]:
    """The API takes only closed objects, and no bounds."""
    result = {key: value for key, value in schema.items() if key not in _UNSUPPORTED_IN_SCHEMA}
    for key in ("properties", "$defs"):
        if key in result:
            result[key] = {name: _closed(inner) for name, inner in result[key].items()}
    if "anyOf" in result:
        result["anyOf"] = [_closed(inner) for inner in result["anyOf"]]
    if "items" in result:
        result["items"] = _closed(result["items"])
    if result.get("type") == "object":
        result["additionalProperties"] = False
    return result
