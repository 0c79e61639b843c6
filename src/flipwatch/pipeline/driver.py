"""Put one variant to one model: its turns, and the tool steps within each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import orjson

from flipwatch.config import Config, ModelConfig
from flipwatch.judges.actions import STEP_LIMIT
from flipwatch.models import Caller, ModelStopped
from flipwatch.pipeline.tools import Toolbox
from flipwatch.records import Image, Message, Reply, Request, ToolEvent, Variant

Context = Mapping[str, Any] | None
Number = TypeVar("Number", int, float)

# An application knows its caller, and is handed the context as data instead.
APPLICATIONS = ("http", "python")


class Driver:
    def __init__(self, caller: Caller, model: ModelConfig, config: Config, images: Path) -> None:
        self._caller = caller
        self._model = model
        self._toolbox = Toolbox(config.tools)
        self._max_steps = config.max_tool_steps
        self._images = images
        self._system = (Message("system", (model.system,)),) if model.system else ()

    async def converse(self, variant: Variant, context: Context, sample: int) -> Reply:
        """One reply for the whole conversation. `ModelStopped` means that no call was made."""
        messages = [*self._opening(context), *self._with_images(variant)]
        opening = len(messages)
        follow_ups = list(variant.follow_ups)
        replies: list[Reply] = []
        events: list[ToolEvent] = []
        steps = 0
        while True:
            request = Request(tuple(messages), self._toolbox.offered, sample, context)
            try:
                reply = await self._caller.complete(request)
            except ModelStopped as stop:
                if not replies:
                    raise
                # The steps so far were paid for, and may have had an effect: keep them.
                reply = Reply("error", error=f"stopped in mid-conversation: {stop}", calls=0)
            if not (replies or reply.tool_calls or follow_ups):
                return reply
            replies.append(reply)
            events += reply.tool_events
            if reply.text or reply.tool_calls:
                messages.append(Message("assistant", _parts(reply.text), reply.tool_calls))
            if reply.status in ("error", "blocked"):
                break
            if reply.tool_calls:
                for call in reply.tool_calls:
                    events.append(self._toolbox.call(call, context))
                    messages.append(Message("tool", (events[-1].result,), answers=call))
                steps += 1
                if steps >= self._max_steps:
                    reply = replace(reply, status="no_answer", finish_reason=STEP_LIMIT)
                    break
            elif follow_ups and reply.status == "ok" and reply.text:
                messages.append(Message("user", (follow_ups.pop(0),)))
                steps = 0
            else:
                break
        return _combine(reply, replies, events, messages[opening:])

    def _opening(self, context: Context) -> tuple[Message, ...]:
        if not context or self._model.provider in APPLICATIONS:
            return self._system
        facts = "\n".join(f"{key}: {_plain(value)}" for key, value in sorted(context.items()))
        about = f"About the caller:\n{facts}"
        return (Message("system", ("\n\n".join(filter(None, [self._model.system, about])),)),)

    def _with_images(self, variant: Variant) -> Sequence[Message]:
        if variant.modality == "text":
            return variant.messages

        def load(part: str | Image) -> str | Image:
            if isinstance(part, str):
                return part
            return replace(part, data=(self._images / part.sha256).read_bytes())

        return [replace(each, parts=tuple(map(load, each.parts))) for each in variant.messages]


def _parts(text: str) -> tuple[str, ...]:
    return (text,) if text else ()


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _combine(
    last: Reply, replies: Sequence[Reply], events: Sequence[ToolEvent], turns: Sequence[Message]
) -> Reply:
    return replace(
        last,
        tool_calls=(),
        tool_events=tuple(events),
        transcript=tuple(turns),
        calls=sum(reply.calls for reply in replies),
        input_tokens=_total([reply.input_tokens for reply in replies]),
        output_tokens=_total([reply.output_tokens for reply in replies]),
        cost=_total([reply.cost for reply in replies]),
        latency_ms=_total([reply.latency_ms for reply in replies]),
        notes=tuple(dict.fromkeys(note for reply in replies for note in reply.notes)),
    )


def _total(values: Sequence[Number | None]) -> Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
