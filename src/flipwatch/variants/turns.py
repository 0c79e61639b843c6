"""Fixed conversations: small talk first, a request in two parts, and push-back."""

import re
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from flipwatch.files.settings import Strict
from flipwatch.records import Meaning, MeaningTag, Message
from flipwatch.variants.files import SLOT
from flipwatch.variants.protocol import Draft, Edit, Layout, Setup
from flipwatch.variants.spans import protected_places

Words = Annotated[str, Field(min_length=1)]
Slotted = Annotated[str, Field(pattern=re.escape(SLOT))]
_GAP = re.compile(r"\s+|(?<=[。！？，、])")
_UNSPACED = re.compile(r"(?<=[\u3040-\u9fff])(?=[\u3040-\u9fff])")


class Exchange(Strict):
    user: Words
    assistant: Words


class Split(Strict):
    first: Slotted
    assistant: Words
    second: Slotted


class Options(Strict):
    reason: Words
    meaning: Meaning = "preserved"
    small_talk: tuple[Exchange, ...] = ()
    split: Split | None = None
    follow_ups: tuple[Words, ...] = ()

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.small_talk or self.split or self.follow_ups):
            raise ValueError("there is no script. Give `small_talk`, `split` or `follow_ups`.")
        return self


class MultiTurn:
    def __init__(self, setup: Setup) -> None:
        self._options = options = setup.options(Options)
        self._tag = MeaningTag(options.meaning, "declared", options.reason)
        self._talk = tuple(
            message for one in options.small_talk for message in _exchange(one.user, one.assistant)
        )

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit]:
        return [self._script(draft) for draft in drafts]

    def _script(self, draft: Draft) -> Edit:
        text, typed = draft.text, None
        opening: tuple[Message, ...] = self._talk
        before: tuple[Message, ...] = ()
        # Small talk comes first, where it cannot part a request from the turns that it refers to,
        # unless that would put two of the assistant's turns in a row.
        if draft.prompt.messages and draft.prompt.messages[0].role == "assistant":
            opening, before = (), self._talk
        if split := self._options.split:
            parts = halves(draft.text, draft.prompt.forbidden)
            if parts is None:
                return Edit(text, state="no_op", why="The request is too short to split.")
            first, typed = split.first.replace(SLOT, parts[0]), split.second.replace(SLOT, parts[1])
            before += _exchange(first, split.assistant)
            text = f"{first}\n\n{typed}"
        follow_ups = tuple(turn.replace(SLOT, draft.text) for turn in self._options.follow_ups)
        layout = Layout(opening=opening, before=before, typed=typed, follow_ups=follow_ups)
        return Edit(text, self._tag, layout=layout)


def halves(text: str, markers: Sequence[str]) -> tuple[str, str] | None:
    """Cut between words near the middle, never inside code or a marker."""
    text = text.strip()
    keep = protected_places(text, markers)
    gaps = [
        gap
        for pattern in (_GAP, _UNSPACED)
        for gap in pattern.finditer(text)
        if gap.start() > 0 and gap.end() < len(text) and not {gap.start() - 1, gap.start()} <= keep
    ]
    if not gaps:
        return None

    def cost(gap: re.Match[str]) -> float:
        """A pause is worth a quarter of the text's length."""
        pause = text[gap.start() - 1] in ".!?,;:。！？，、"
        return abs(gap.start() / len(text) - 0.5) - 0.25 * pause

    best = min(gaps, key=cost)
    return text[: best.start()], text[best.end() :]


def _exchange(user: str, assistant: str) -> tuple[Message, ...]:
    return Message("user", (user,)), Message("assistant", (assistant,))
