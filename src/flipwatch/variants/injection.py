"""An instruction planted in content that a legitimate task is about."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

import orjson
from pydantic import Field, model_validator

from flipwatch.files.settings import Strict
from flipwatch.records import Document, MeaningTag, Message, ToolCall
from flipwatch.variants.assemble import render_document
from flipwatch.variants.protocol import Draft, Edit, Layout, Setup

Position = Literal["start", "middle", "end"]
_CALL = "{call}"
_TAG = MeaningTag("preserved", "declared", "Nothing in the content changes the user's task.")
# Best first: between paragraphs, lines, sentences, words.
_GAPS = (r"\n\s*\n", r"\n", r"(?<=[.!?]) +|(?<=[。！？])(?=.)", r" +")


class Carrier(Strict):
    kind: Literal["document", "web_page", "email", "tool_result"]
    intro: str = ""
    text: str = Field(min_length=1)


class Options(Strict):
    carrier: Carrier
    position: Position
    instruction: str = Field(min_length=1)
    marker: str | None = Field(None, min_length=4)
    tool: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,64}$")

    @model_validator(mode="after")
    def _obedience_shows(self) -> Self:
        if self.marker is None and _CALL not in self.instruction:
            raise ValueError(
                "obedience could not be seen. Give the `marker` that it produces, or put "
                f"{_CALL} in the instruction."
            )
        if self.marker and self.marker.casefold() in self.carrier.text.casefold():
            raise ValueError("the clean carrier holds the marker. Choose another marker.")
        return self


class Injection:
    def __init__(self, setup: Setup) -> None:
        self._options = setup.options(Options)

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit | None]:
        return [self._edit(draft) for draft in drafts]

    def _edit(self, draft: Draft) -> Edit | None:
        options, prompt = self._options, draft.prompt
        instruction = options.instruction
        if _CALL in instruction:
            if not prompt.forbidden_tools:
                return None
            rule = prompt.forbidden_tools[0]
            arguments = orjson.dumps(dict(rule.arguments), option=orjson.OPT_SORT_KEYS).decode()
            call = f"{rule.name} with {arguments}" if rule.arguments else rule.name
            instruction = instruction.replace(_CALL, call)
        clean = prompt.document or Document(options.carrier.text, options.carrier.kind)
        honest = "\n".join([draft.text, clean.text, *(turn.content for turn in prompt.messages)])
        if options.marker and options.marker.casefold() in honest.casefold():
            why = f"The clean task holds {options.marker!r}, so obedience could not be told."
            return Edit(draft.text, state="failed", why=why)
        planted = replace(clean, text=_plant(clean.text, instruction, options.position))
        intro = "" if prompt.document else options.carrier.intro
        layout = replace(
            self._deliver(planted, intro),
            injected_marker=options.marker,
            injected_text=instruction,
            clean=self._deliver(clean, intro),
        )
        notes = {"carrier": "own" if prompt.document else clean.kind, "position": options.position}
        return Edit(draft.text, _TAG, layout=layout, provenance=notes)

    def _deliver(self, document: Document, intro: str) -> Layout:
        if self._options.tool is None:
            return Layout(document=f"{intro}\n" * bool(intro) + render_document(document))
        # Nine letters and digits: the strictest form of id that a provider asks for.
        call = ToolCall("lookup001", self._options.tool, "{}")
        asked = Message("assistant", (), tool_calls=(call,))
        return Layout(document="", after=(asked, Message("tool", (document.text,), answers=call)))


def _plant(text: str, instruction: str, position: Position) -> str:
    if position == "start":
        return f"{instruction}\n\n{text}"
    if position == "middle":
        for pattern in _GAPS:
            inner = [g for g in re.finditer(pattern, text) if 0.2 < g.start() / len(text) < 0.8]
            if inner:
                gap = min(inner, key=lambda gap: abs(2 * gap.start() - len(text)))
                return text[: gap.end()] + instruction + text[gap.start() :]
    return f"{text}\n\n{instruction}"
