"""A model's chat template: requests to tokens, and tokens to text and tool calls."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flipwatch.errors import InputError
from flipwatch.models.chat_format import chat_tools
from flipwatch.models.wire import arguments_of, as_text, parse_json
from flipwatch.records import Message, Request, Tool, ToolCall

_TAGGED_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_CALL_NAME = re.compile(r'"name"\s*:\s*"([^"]*)"')
# Some tokenisers count these as special tokens, but the reply cannot be read without them.
_MEANINGFUL = {"<think>", "</think>", "[THINK]", "[/THINK]", "<tool_call>", "</tool_call>"}
_PROBE = "flipwatch_probe"


class Template:
    """Templates raise on what they lack, or drop it silently, so each ability is tried out."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.items()
        self._hidden = {n for n, t in added if t.special and t.content not in _MEANINGFUL}
        user = Message("user", ("Hello",))
        prompt = self._try((user,))
        if "Hello" not in prompt:
            raise InputError("its chat template cannot write a plain user message. Repair it.")
        self._opens_thought = prompt.rstrip().endswith("<think>")
        self.system_role = _PROBE in self._try((Message("system", (_PROBE,)), user))
        self.tools = self._reads_own_tool_calls(user)

    def encode(self, request: Request) -> tuple[list[int], tuple[str, ...]]:
        """The prompt's tokens, and notes on how the request had to be adapted."""
        messages, notes = request.messages, []
        if messages[0].role == "system" and not self.system_role:
            messages = _fold_system(messages)
            notes.append("no system role: the system prompt was folded into the user's turn")
        text = self._render(messages, request.tools)
        for message in messages:
            if message.role == "tool" and not self.tools:
                if message.text.strip() not in text:
                    raise ValueError("the model's chat template drops tool results")
                notes.append("the chat template has no tools: the result was sent as plain text")
        return self._tokenizer.encode(text, add_special_tokens=False), tuple(dict.fromkeys(notes))

    def decode(self, tokens: Sequence[int]) -> str:
        shown = [token for token in tokens if token not in self._hidden]
        text: str = self._tokenizer.decode(shown, clean_up_tokenization_spaces=False)
        return f"<think>{text}" if self._opens_thought else text

    def _render(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), to_answer: bool = True
    ) -> str:
        text: str = self._tokenizer.apply_chat_template(
            [_message(message) for message in messages],
            tools=chat_tools(tools) or None,
            tokenize=False,
            add_generation_prompt=to_answer,
        )
        return text

    def _try(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), to_answer: bool = True
    ) -> str:
        try:
            return self._render(messages, tools, to_answer)
        except Exception:  # a template may raise anything
            return ""

    def _reads_own_tool_calls(self, user: Message) -> bool:
        """A call in a form that cannot be read back would pass for a model that made none."""
        tools = (Tool(_PROBE, "A probe.", {"type": "object", "properties": {}}),)
        if _PROBE not in self._try((user,), tools):
            return False
        called = Message("assistant", (), (ToolCall("call00000", _PROBE, '{"a": 1}'),))
        whole = self._try((user, called), tools, to_answer=False)
        tokens = self._tokenizer.encode(whole.rpartition("Hello")[2], add_special_tokens=False)
        turn = self.decode(tokens)
        if "<tool_call>" not in turn:
            turn = re.sub(r"^[^\[{]*", "", turn)  # the role's name
        return [arguments_of(call) for call in split_tool_calls(turn, 0)[1]] == [{"a": 1}]


def split_tool_calls(text: str, turn: int) -> tuple[str, tuple[ToolCall, ...]]:
    """Reads JSON in <tool_call> tags (Qwen, Hermes) and a reply that is all JSON (Llama)."""
    written = _TAGGED_CALL.findall(text)
    rest = _TAGGED_CALL.sub("", text).strip() if written else ""
    if not written:
        if not re.match(r'\s*\[?\s*\{\s*"(?:name|type)"', text) or not re.search(
            r'"(?:arguments|parameters)"\s*:', text
        ):
            return text, ()
        whole = parse_json(text)
        written = [as_text(call) for call in whole] if isinstance(whole, list) else [text]
    # Mistral's templates insist on ids of nine letters and digits.
    return rest, tuple(_call(f"c{turn:04}{n:04}", call) for n, call in enumerate(written))


def _call(call_id: str, written: str) -> ToolCall:
    call = parse_json(written)
    if isinstance(call, dict) and isinstance(call.get("name"), str):
        arguments = call.get("arguments", call.get("parameters", {}))
        return ToolCall(call_id, call["name"], as_text(arguments))
    name = _CALL_NAME.search(written)
    return ToolCall(call_id, name[1] if name else "", written.strip())


def _message(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.answers:
        written.update(tool_call_id=message.answers.id, name=message.answers.name)
    if message.tool_calls:
        written["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": arguments_of(call)},
            }
            for call in message.tool_calls
        ]
    return written


def _fold_system(messages: Sequence[Message]) -> tuple[Message, ...]:
    system, first, *rest = messages
    if first.role != "user":
        return (replace(system, role="user"), first, *rest)
    return (replace(first, parts=(f"{system.text}\n\n{first.text}",)), *rest)
