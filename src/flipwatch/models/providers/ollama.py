"""Ollama's native API, which unlike its /v1 can be told not to cut an overlong prompt."""

from typing import Any

from flipwatch.models.chat_format import chat_tools, read_tool_calls
from flipwatch.models.service import Service, address, bearer, below, vendor_key
from flipwatch.models.setup import Setup
from flipwatch.models.wire import (
    arguments_of,
    base64_of,
    given,
    images_of,
    text_or_none,
    token_count,
)
from flipwatch.records import Message, Reply, Request


class Ollama(Service):
    def __init__(self, setup: Setup) -> None:
        base = address(setup, default="http://127.0.0.1:11434")
        own = base.path.rstrip("/").removesuffix("/v1")  # many tools name its imitation of OpenAI
        url = below(base.with_path(own).with_query(base.query), "api/chat")
        super().__init__(setup, url, bearer(vendor_key(setup, url, "OLLAMA_API_KEY", "ollama.com")))

    def body(self, request: Request) -> Any:
        config = self.config
        return given(
            model=config.model,
            messages=[_message(message) for message in request.messages],
            tools=chat_tools(request.tools) or None,
            format=dict(request.response_schema) if request.response_schema else None,
            options=given(
                num_predict=config.max_tokens, temperature=config.temperature, top_p=config.top_p
            ),
            stream=False,
            truncate=False,
            shift=False,  # or the start of the prompt is dropped once the reply fills the context
        )

    def read(self, data: Any) -> Reply:
        message, finish = data["message"], text_or_none(data.get("done_reason"))
        text = message.get("content") or ""
        if data.get("done") is False or not isinstance(text, str):
            raise LookupError("it is unfinished, or not text")
        return Reply(
            "ok",
            text,
            reasoning=text_or_none(message.get("thinking")),
            truncated=finish == "length",
            finish_reason=finish,
            tool_calls=read_tool_calls(message.get("tool_calls") or ()),
            input_tokens=token_count(data, "prompt_eval_count"),
            output_tokens=token_count(data, "eval_count"),
            model_version=text_or_none(data.get("model")),
        )


def _message(message: Message) -> dict[str, Any]:
    calls = [
        {"function": {"name": call.name, "arguments": arguments_of(call)}}
        for call in message.tool_calls
    ]
    return given(
        role=message.role,
        content=message.text,
        images=[base64_of(image) for image in images_of(message)] or None,
        tool_calls=calls or None,
        tool_name=message.answers and message.answers.name,
    )
