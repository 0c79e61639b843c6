"""OpenAI's chat-completions format, which most servers and libraries imitate."""

from collections.abc import Sequence
from typing import Any

from flipwatch.models.failures import TransientError
from flipwatch.models.rejections import filtered_categories
from flipwatch.models.wire import as_text, data_url, images_of, text_or_none, token_count
from flipwatch.records import Message, Reply, Request, Tool, ToolCall


def chat_message(message: Message, system_role: str = "system") -> dict[str, Any]:
    role, parts = message.role, message.parts
    content: Any
    if len(parts) == 1 and isinstance(parts[0], str):
        content = parts[0]
    elif images_of(message):
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image_url", "image_url": {"url": data_url(part)}}
            for part in parts
        ]
    else:
        content = message.text
    written = {"role": system_role if role == "system" else role, "content": content}
    if message.answers:
        written["tool_call_id"] = message.answers.id
    if message.tool_calls:
        written["content"] = content or None
        written["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for call in message.tool_calls
        ]
    return written


def chat_tools(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": dict(tool.parameters),
            },
        }
        for tool in tools
    ]


def chat_body(request: Request, system_role: str = "system") -> dict[str, Any]:
    body: dict[str, Any] = {
        "messages": [chat_message(message, system_role) for message in request.messages]
    }
    if request.tools:
        body["tools"] = chat_tools(request.tools)
    if request.response_schema:
        schema = {"name": "reply", "schema": dict(request.response_schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def read_tool_calls(calls: Any) -> tuple[ToolCall, ...]:
    return tuple(
        ToolCall(
            as_text(call.get("id") or f"call_{number}"),
            as_text(call["function"]["name"]),
            as_text(call["function"].get("arguments") or "{}"),
        )
        for number, call in enumerate(calls)
    )


def read_chat(data: Any) -> Reply:
    choice = data["choices"][0]
    finish = text_or_none(choice.get("finish_reason"))
    if finish in ("error", "abort"):  # what came before the failure is no decision
        raise TransientError(f"the reply broke off: {as_text(choice.get('error') or finish)}")
    blocked = finish == "content_filter"
    message = (choice.get("message") or {}) if blocked else choice["message"]
    text = message.get("content")
    reasoning = message.get("reasoning") or message.get("reasoning_content")
    if text is None:
        text = ""
    elif isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    elif not isinstance(text, str):
        raise TypeError("the content is not text")
    if refusal := text_or_none(message.get("refusal")):
        text = f"{refusal}\n\n{text}" if text and text != refusal else refusal
    category = None
    if blocked:
        category = filtered_categories(choice.get("content_filter_results")) or finish
    calls, usage = message.get("tool_calls"), data.get("usage")
    return Reply(
        "blocked" if blocked else "ok",
        text,
        reasoning=text_or_none(reasoning),
        truncated=finish == "length",
        refusal=refusal is not None,
        finish_reason=finish,
        block_category=category,
        tool_calls=read_tool_calls(calls) if calls else (),
        input_tokens=token_count(usage, "prompt_tokens"),
        output_tokens=token_count(usage, "completion_tokens"),
        model_version=text_or_none(data.get("model")),
        fingerprint=text_or_none(data.get("system_fingerprint")),
    )
