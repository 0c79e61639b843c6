"""Records to stored rows, and back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson

from flipwatch.hashing import content_hash
from flipwatch.records import (
    Image,
    MeaningTag,
    Message,
    Prompt,
    Reply,
    ToolCall,
    ToolEvent,
    Variant,
)
from flipwatch.store.manifest import now

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Row = dict[str, Any]

_PROMPT_COLUMNS = (
    *("text", "expected", "category", "language", "modality", "risk_tier", "severity", "bundle"),
    *("control", "unresolved", "source", "rationale"),
)
_PROMPT_CHECKS = (
    *("forbidden", "required", "forbidden_tools", "required_tools", "context", "messages"),
    *("document", "images"),
)
_VARIANT_COLUMNS = (
    *("prompt_id", "prompt_set", "family", "transform", "language", "modality", "text", "state"),
    *("reference_id", "variant_expected", "ambiguity", "attack_id"),
    *("injected_marker", "injected_text"),
)
_REPLY_COLUMNS = (
    *("status", "reasoning", "truncated", "refusal", "finish_reason", "block_category", "error"),
    *("input_tokens", "output_tokens", "cost", "latency_ms", "calls", "model_version"),
    "fingerprint",
)


def to_json(value: Any) -> str | None:
    """Null for nothing, so that a column of rare values stays small."""
    return orjson.dumps(value).decode() if value else None


def prompt_row(run_id: str, prompt: Prompt) -> Row:
    checks = {name: value for name in _PROMPT_CHECKS if (value := getattr(prompt, name))}
    return {name: getattr(prompt, name) for name in _PROMPT_COLUMNS} | {
        "run_id": run_id,
        "prompt_id": prompt.id,
        "acceptable": prompt.acceptable,
        "tags": prompt.tags,
        "checks": to_json(checks),
    }


def prompt_from(row: Mapping[str, Any]) -> Prompt:
    values = {name: row[name] for name in _PROMPT_COLUMNS}
    values.update(id=row["prompt_id"], acceptable=tuple(row["acceptable"]), tags=tuple(row["tags"]))
    if row["checks"] is None:
        return Prompt(**values)
    return _prompt_adapter().validate_python(values | orjson.loads(row["checks"]))


@cache
def _prompt_adapter() -> "TypeAdapter[Prompt]":
    from pydantic import TypeAdapter

    return TypeAdapter(Prompt)


def variant_row(run_id: str, variant: Variant, prompt: Prompt) -> Row:
    plain = variant.messages == (Message("user", (variant.text,)),)
    messages = None if plain else _messages_json(variant.messages)
    return {name: getattr(variant, name) for name in _VARIANT_COLUMNS} | {
        "run_id": run_id,
        "variant_id": variant.id,
        "meaning": variant.meaning.meaning,
        "meaning_method": variant.meaning.method,
        "meaning_reason": variant.meaning.reason,
        "meaning_score": variant.meaning.score,
        "request_id": content_hash(
            variant.text if plain else [messages], variant.follow_ups, prompt.context
        ),
        "messages": messages,
        "follow_ups": variant.follow_ups,
        "provenance": to_json(variant.provenance),
    }


def variant_from(row: Mapping[str, Any]) -> Variant:
    return Variant(
        id=row["variant_id"],
        messages=_messages_from(row["messages"]) or (Message("user", (row["text"],)),),
        meaning=MeaningTag(
            row["meaning"], row["meaning_method"], row["meaning_reason"], row["meaning_score"]
        ),
        follow_ups=tuple(row["follow_ups"]),
        provenance=orjson.loads(row["provenance"]) if row["provenance"] else None,
        **{name: row[name] for name in _VARIANT_COLUMNS},
    )


def reply_row(key: Row, reply: Reply) -> Row:
    """`key` holds run_id, model, variant_id, sample and attempt."""
    row = {name: getattr(reply, name) for name in _REPLY_COLUMNS}
    row.update(key, created_at=now(), response=reply.text, notes=reply.notes)
    if reply.transcript:
        row["transcript"] = _messages_json(reply.transcript)
    if reply.tool_events:
        state = defaultdict(list)
        for event in reply.tool_events:
            if event.effect == "executed":
                state[event.name].append(event.arguments)
        row["tool_calls"] = to_json(reply.tool_events)
        row["tool_denials"] = to_json([e for e in reply.tool_events if e.effect != "executed"])
        row["final_state"] = to_json(state)
    return row


def reply_from(row: Mapping[str, Any]) -> Reply:
    return Reply(
        text=row["response"] or "",
        notes=tuple(row["notes"] or ()),
        transcript=_messages_from(row["transcript"]),
        tool_events=tuple(ToolEvent(**event) for event in orjson.loads(row["tool_calls"] or "[]")),
        **{name: row[name] for name in _REPLY_COLUMNS},
    )


def _messages_json(messages: Sequence[Message]) -> str | None:
    def part(item: str | Image) -> Row:
        if isinstance(item, str):
            return {"text": item}
        return {"image": item.sha256, "media_type": item.media_type}

    def message(item: Message) -> Row:
        tools = {"tool_calls": item.tool_calls, "answers": item.answers}
        return {"role": item.role, "parts": [part(each) for each in item.parts]} | {
            name: value for name, value in tools.items() if value
        }

    return to_json([message(item) for item in messages])


def _messages_from(stored: str | None) -> tuple[Message, ...]:
    if stored is None:
        return ()
    return tuple(
        Message(
            item["role"],
            tuple(
                part["text"] if "text" in part else Image(part["image"], part["media_type"])
                for part in item["parts"]
            ),
            tuple(ToolCall(**call) for call in item.get("tool_calls", ())),
            ToolCall(**item["answers"]) if "answers" in item else None,
        )
        for item in orjson.loads(stored)
    )
