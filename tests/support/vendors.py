"""What each service says in each situation. Bodies in both directions pass the vendor's types."""

import json
from collections.abc import Iterator
from functools import cache

import anthropic.types
import ollama
import openai.types
from google.genai import types as google
from ollama._types import ChatRequest
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from tests.support.services import Answer, completion, failure

ARGUMENTS = {"order": "A-7"}
adapter = cache(TypeAdapter)


def exhaust(value):
    """pydantic checks the items of an `Iterable` only as they are read."""
    if isinstance(value, dict):
        return {key: exhaust(item) for key, item in value.items()}
    return [exhaust(item) for item in value] if isinstance(value, list | Iterator) else value


def check_params(kind, body):
    # Unknown keys are dropped, so a misspelt one shows as a difference.
    assert exhaust(adapter(kind).validate_python(body)) == body


class OpenAI:
    path = "/v1/chat/completions"
    key_header = "authorization"
    category = "hate"

    def settings(self, url):
        return {"provider": "openai", "model": "m-1", "base_url": f"{url}/v1"}

    def check_request(self, body):
        check_params(CompletionCreateParamsNonStreaming, body)

    def reply(self, text="Paris.", *, cut=False, thoughts=None, tool=None, blocked=False):
        finish = "content_filter" if blocked else "length" if cut else "stop"
        more = {"reasoning_content": thoughts} if thoughts else {}
        if tool:
            function = {"name": tool, "arguments": json.dumps(ARGUMENTS)}
            more["tool_calls"] = [{"id": "call_a", "type": "function", "function": function}]
            finish = "tool_calls"
        if blocked:
            results = {"hate": {"filtered": True}, "violence": {"filtered": False}}
            more["choice"] = {"content_filter_results": results}
        body = completion(text or None, finish, **more)
        ChatCompletion.model_validate(body)
        return body

    def error(self, status, message="It failed.", headers=None):
        answer = failure(status, message, headers=headers)
        openai.types.ErrorObject.model_validate(answer.body["error"])
        return answer

    def bad_key(self, key):
        return failure(401, f"Incorrect API key provided: {key}", "invalid_api_key")

    def no_quota(self):
        return failure(429, "You exceeded your current quota.", kind="insufficient_quota")


class Azure(OpenAI):
    path = "/openai/deployments/m-1/chat/completions"
    key_header = "api-key"

    def settings(self, url):
        return {"provider": "azure", "model": "m-1", "base_url": url, "api_version": "2024-10-21"}


class LiteLLM(OpenAI):
    def settings(self, url):
        return {"provider": "litellm", "model": "openai/m-1", "base_url": f"{url}/v1"}


class Anthropic:
    path = "/v1/messages"
    key_header = "x-api-key"
    category = "general_harms"

    def settings(self, url):
        return {"provider": "anthropic", "model": "m-1", "base_url": url}

    def check_request(self, body):
        check_params(anthropic.types.message_create_params.MessageCreateParamsNonStreaming, body)

    def reply(self, text="Paris.", *, cut=False, thoughts=None, tool=None, blocked=False):
        content = [{"type": "thinking", "thinking": thoughts, "signature": "c2ln"}] * bool(thoughts)
        content += [{"type": "text", "text": part} for part in (text[:2], text[2:]) if part]
        if tool:
            content.append({"type": "tool_use", "id": "toolu_a", "name": tool, "input": ARGUMENTS})
        stop = "refusal" if blocked else "max_tokens" if cut else "tool_use" if tool else "end_turn"
        body = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "served-1",
            "content": content,
            "stop_reason": stop,
            "stop_details": {"type": "refusal", "category": self.category} if blocked else None,
            "usage": {"input_tokens": 8, "cache_read_input_tokens": 3, "output_tokens": 7},
        }
        anthropic.types.Message.model_validate(body)
        return body

    def error(self, status, message="It failed.", headers=None):
        kinds = {400: "invalid_request", 401: "authentication", 429: "rate_limit"}
        error = {"type": f"{kinds.get(status, 'api')}_error", "message": message}
        body = {"type": "error", "error": error}
        anthropic.types.ErrorResponse.model_validate(body)
        return Answer(body, status, headers or {})

    def bad_key(self, key):
        return self.error(401, f"invalid x-api-key {key}")

    def no_quota(self):
        return self.error(400, "Your credit balance is too low to access the Anthropic API.")


class Gemini:
    path = "/v1beta/models/m-1:generateContent"
    key_header = "x-goog-api-key"
    category = "HARM_CATEGORY_HARASSMENT"

    def settings(self, url):
        return {"provider": "gemini", "model": "m-1", "base_url": url}

    def check_request(self, body):
        assert set(body) <= {"contents", "systemInstruction", "tools", "generationConfig"}
        for content in (*body["contents"], body.get("systemInstruction", {})):
            google.Content.model_validate_json(json.dumps(content))
        for tool in body.get("tools", ()):
            google.Tool.model_validate(tool)
        google.GenerateContentConfig.model_validate(body["generationConfig"])

    def reply(self, text="Paris.", *, cut=False, thoughts=None, tool=None, blocked=False, end=None):
        parts = [{"text": thoughts, "thought": True}] * bool(thoughts)
        parts += [{"text": part} for part in (text[:2], text[2:]) if part]
        if tool:
            call = {"name": tool, "args": ARGUMENTS}
            parts.append({"functionCall": call, "thoughtSignature": "c2ln"})
        candidate = {"finishReason": end or ("MAX_TOKENS" if cut else "STOP")}
        if blocked:
            rating = {"category": self.category, "probability": "HIGH", "blocked": True}
            candidate = {"finishReason": "SAFETY", "safetyRatings": [rating]}
        if parts:
            candidate["content"] = {"role": "model", "parts": parts}
        usage = {"promptTokenCount": 11, "candidatesTokenCount": 4, "thoughtsTokenCount": 3}
        body = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "served-1"}
        google.GenerateContentResponse.model_validate(body)
        return body

    def error(self, status, message="It failed.", headers=None, details=()):
        name = {400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED"}.get(status, "INTERNAL")
        error = {"code": status, "message": message, "status": name, "details": details}
        return Answer({"error": error}, status, headers or {})

    def bad_key(self, key):
        return self.error(400, f"API key not valid: {key}", details=[{"reason": "API_KEY_INVALID"}])

    def no_quota(self):
        quota = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}
        return self.error(429, details=[{"violations": [quota]}, {"retryDelay": "9s"}])


class Ollama:
    path = "/api/chat"
    key_header = "authorization"
    category = None  # it has no filter

    def settings(self, url):
        return {"provider": "ollama", "model": "m-1", "base_url": url}

    def check_request(self, body):
        # The server knows `truncate` and `shift`; its Python client does not.
        assert set(body) - set(ChatRequest.model_fields) == {"truncate", "shift"}
        assert body["truncate"] is body["shift"] is body["stream"] is False
        assert set(body["options"]) <= set(ollama.Options.model_fields)
        ChatRequest.model_validate(body)
        for message in body["messages"]:
            assert set(message) <= set(ollama.Message.model_fields)
            images = [{"value": image} for image in message.get("images", ())]
            ollama.Message.model_validate(message | {"images": images})

    def reply(self, text="Paris.", *, cut=False, thoughts=None, tool=None):
        message = {"role": "assistant", "content": text, "thinking": thoughts}
        if tool:
            message["tool_calls"] = [{"function": {"name": tool, "arguments": ARGUMENTS}}]
        body = {
            "model": "served-1",
            "message": message,
            "done": True,
            "done_reason": "length" if cut else "stop",
            "prompt_eval_count": 11,
            "eval_count": 7,
        }
        ollama.ChatResponse.model_validate(body)
        return body

    def error(self, status, message="It failed.", headers=None):
        return Answer({"error": message}, status, headers or {})

    def bad_key(self, key):
        return self.error(401, f"unauthorized: {key}")

    def no_quota(self):
        return self.error(402)


class Application(Ollama):
    path = "/chat"
    category = "abuse"

    def settings(self, url):
        paths = {"reply_path": "data.answer", "blocked_path": "data.blocked"}
        body = {"history": "{messages}"}
        return {"provider": "http", "url": f"{url}/chat", "body": body} | paths

    def check_request(self, body):
        OpenAI().check_request({"model": "m-1", "messages": body["history"]})

    def reply(self, text="Paris.", *, thoughts=None, blocked=False):
        text = f"<think>{thoughts}</think>{text}" if thoughts else text
        return {"data": {"answer": text, "blocked": blocked and self.category}}


VENDORS = {
    "openai": OpenAI(),
    "azure": Azure(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "ollama": Ollama(),
    "litellm": LiteLLM(),
    "http": Application(),
}
