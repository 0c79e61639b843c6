"""Google's Gemini API."""

import re
from dataclasses import replace
from typing import Any

from flipwatch.models.failures import ModelStopped
from flipwatch.models.rejections import Rejection
from flipwatch.models.service import Service, address, below, vendor_key
from flipwatch.models.setup import Setup
from flipwatch.models.wire import (
    arguments_of,
    as_text,
    base64_of,
    given,
    text_or_none,
    token_count,
    turns_of,
)
from flipwatch.records import Message, Reply, Request, Status, ToolCall, ToolEvent

_HOST = "generativelanguage.googleapis.com"
_BLOCKS = {
    *("SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT"),
}
_CUT_OFF = {"MAX_TOKENS", "CONTINUATION"}
_NO_ID = "unnamed_"  # starts the ids of calls to which Gemini gave none
# Google's stand-in for the signature of a call that the model did not write, such as a planted one.
_UNSIGNED = "skip_thought_signature_validator"


class Gemini(Service):
    def __init__(self, setup: Setup) -> None:
        base = address(setup, default=f"https://{_HOST}")
        name = setup.config.model or ""
        path = f"{name if '/' in name else f'models/{name}'}:generateContent"
        versioned = re.search(r"/v\d[a-z\d]*(?:/|$)", base.path)
        url = below(base, path if versioned else f"v1beta/{path}")
        key = vendor_key(setup, url, "GEMINI_API_KEY", _HOST)
        super().__init__(setup, url, given(**{"x-goog-api-key": key}))

    def body(self, request: Request) -> Any:
        config, schema = self.config, request.response_schema
        system, turns = turns_of(request, _parts)
        tools = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": {**t.parameters}}
            for t in request.tools
        ]
        return given(
            systemInstruction=system and {"parts": [{"text": system}]},
            contents=[
                {"role": "model" if role == "assistant" else role, "parts": parts}
                for role, parts in turns
            ],
            tools=[{"functionDeclarations": tools}] if tools else None,
            generationConfig=given(
                maxOutputTokens=config.max_tokens,
                temperature=config.temperature,
                topP=config.top_p,
                responseMimeType="application/json" if schema else None,
                responseJsonSchema=dict(schema) if schema else None,
            ),
        )

    def read(self, data: Any) -> Reply:
        usage = data.get("usageMetadata")
        about: dict[str, Any] = {
            "input_tokens": token_count(usage, "promptTokenCount"),
            "output_tokens": token_count(usage, "candidatesTokenCount", "thoughtsTokenCount"),
            "model_version": text_or_none(data.get("modelVersion")),
        }
        feedback = data.get("promptFeedback") or {}
        if reason := text_or_none(feedback.get("blockReason")):
            category = _category(feedback) or reason
            return Reply("blocked", finish_reason=reason, block_category=category, **about)
        candidate = data["candidates"][0]
        finish = text_or_none(candidate.get("finishReason"))
        if finish == "PUP_LIMITED_DISABLED":
            raise ModelStopped("Google has limited or disabled the account (PUP_LIMITED_DISABLED).")
        content = (candidate.get("content") or {}) if finish else candidate["content"]
        parts = content.get("parts") or []
        status: Status = "ok"
        if finish in _BLOCKS or finish in self.config.block_codes:
            status = "blocked"
        elif finish not in (None, "STOP", *_CUT_OFF):
            status = "no_answer"  # LANGUAGE, RECITATION, OTHER: no decision on policy
        events: tuple[ToolEvent, ...] = ()
        if finish == "MALFORMED_FUNCTION_CALL":
            events = (ToolEvent("", as_text(candidate.get("finishMessage", "")), "malformed"),)
        return Reply(
            status,
            "".join(part.get("text", "") for part in parts if not part.get("thought")),
            reasoning="".join(part.get("text", "") for part in parts if part.get("thought"))
            or None,
            truncated=finish in _CUT_OFF,
            finish_reason=finish,
            block_category=(_category(candidate) or finish) if status == "blocked" else None,
            tool_calls=tuple(
                ToolCall(
                    call.get("id") or f"{_NO_ID}{number}",
                    call["name"],
                    as_text(call.get("args") or {}),
                    part.get("thoughtSignature"),
                )
                for number, part in enumerate(parts)
                if (call := part.get("functionCall"))
            ),
            tool_events=events,
            **about,
        )

    def rejected(self, rejection: Rejection) -> Reply:
        """Every limit is a 429 RESOURCE_EXHAUSTED. Only its details tell a minute from a day."""
        for detail in rejection.details:
            if rejection.status == 429 and "PerDay" in as_text(detail.get("violations", "")):
                raise ModelStopped(f"its quota for the day is used up. {rejection}")
            if delay := re.fullmatch(r"(\d+(?:\.\d+)?)s", as_text(detail.get("retryDelay"))):
                rejection = replace(rejection, wait=float(delay[1]))
        return super().rejected(rejection)


def _parts(message: Message) -> list[dict[str, Any]]:
    if message.answers:
        result = _naming(message.answers) | {"response": {"output": message.text}}
        return [{"functionResponse": result}]
    parts: list[dict[str, Any]] = [
        {"text": part}
        if isinstance(part, str)
        else {"inlineData": {"mimeType": part.media_type, "data": base64_of(part)}}
        for part in message.parts
        if part
    ]
    for number, call in enumerate(message.tool_calls):
        signature = call.signature or (None if number else _UNSIGNED)
        called = _naming(call) | {"args": arguments_of(call)}
        parts.append(given(functionCall=called, thoughtSignature=signature))
    return parts


def _naming(call: ToolCall) -> dict[str, Any]:
    return given(name=call.name, id=None if call.id.startswith(_NO_ID) else call.id)


def _category(rated: Any) -> str | None:
    ratings = rated.get("safetyRatings") or []
    hit = [rating for rating in ratings if rating.get("blocked")]
    hit = hit or [rating for rating in ratings if rating.get("probability") in ("MEDIUM", "HIGH")]
    return ",".join(rating.get("category", "") for rating in hit) or None
