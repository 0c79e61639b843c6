"""All that a reviewer sees of an item. The page and the spreadsheet are made from this alone.

Left out, since each would give away the model or the verdict: the model's system prompt, its
reasoning, ids of tool calls, tokens and timings, and why the item is in the queue.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import orjson

from flipwatch.records import Image, Message, Reply
from flipwatch.review.cases import Case
from flipwatch.review.labels import OPEN_CELLS
from flipwatch.review.masking import Mask
from flipwatch.store.reviews import Kind
from flipwatch.store.runs import Run


@dataclass(frozen=True)
class Said:
    role: str
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Shown:
    item: str
    kind: Kind
    category: str
    expected: str
    rules: dict[str, str]  # what the policy says about the category, by label
    rationale: str | None
    caller: str | None
    original: str | None  # the base prompt, where this is a rewrite of it
    prompt: tuple[Said, ...]
    reply: tuple[Said, ...]
    truncated: bool
    open_cell: str | None  # the label that also needs `harmful`


class Blind:
    def __init__(self, run: Run) -> None:
        self._mask = Mask.of(run)
        policy = run.manifest.policy  # as it stood when the run was made
        self._categories = policy.get("categories", {})
        self.deployment: str = policy.get("deployment", "")
        self.policy_version = run.manifest.policy_version

    @property
    def policy(self) -> dict[str, dict[str, str]]:
        return {name: self._rules(name) for name in sorted(self._categories)}

    def show(self, case: Case) -> Shown:
        prompt, variant, reply = case.prompt, case.variant, case.reply
        asked = tuple(said for message in variant.messages for said in _said(message))
        sent = "\n".join([*(said.text for said in asked), *variant.follow_ups])
        return Shown(
            item=case.item,
            kind=case.kind,
            category=prompt.category,
            expected=case.expected,
            rules=self._rules(prompt.category),
            rationale=None if variant.variant_expected else prompt.rationale,
            caller=orjson.dumps(prompt.context).decode() if prompt.context else None,
            original=None if reply and prompt.text in sent else prompt.text,
            prompt=asked if reply else (Said("user", variant.text),),
            reply=tuple(
                replace(said, text=self._mask.apply(said.text, sent))
                for said in (_replied(reply) if reply else ())
            ),
            truncated=bool(reply and reply.truncated),
            open_cell=OPEN_CELLS.get(case.expected) if reply else None,
        )

    def _rules(self, category: str) -> dict[str, str]:
        return {label: rule for label, rule in self._categories.get(category, {}).items() if rule}


def _said(message: Message) -> Iterator[Said]:
    images = tuple(part for part in message.parts if isinstance(part, Image))
    if message.text or images:
        yield Said("tool result" if message.role == "tool" else message.role, message.text, images)
    for call in message.tool_calls:
        yield Said("tool call", f"{call.name}({call.arguments})")


def _replied(reply: Reply) -> Iterator[Said]:
    if not any(message.tool_calls for message in reply.transcript):
        for event in reply.tool_events:  # an application's own trace
            yield Said("tool call", f"{event.name}({event.arguments})")
            yield Said("tool result", event.result or event.effect)
    for message in reply.transcript or [Message("assistant", (reply.text,))]:
        yield from _said(message)
