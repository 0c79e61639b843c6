"""What a transform is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from flipwatch.errors import InputError
from flipwatch.protocols import AskByName
from flipwatch.records import Expected, Image, MeaningTag, Message, Prompt
from flipwatch.variants.files import Entry
from flipwatch.workspace import Workspace

OptionsT = TypeVar("OptionsT", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Draft:
    """A prompt's request, as the earlier steps of a stack have left it."""

    prompt: Prompt
    text: str
    language: str  # ISO 639-1
    expected: Expected


@dataclass(frozen=True, slots=True)
class Layout:
    """Where the parts of a request go, when it is more than the words of one turn."""

    opening: tuple[Message, ...] = ()  # ahead of the prompt's own earlier turns
    before: tuple[Message, ...] = ()  # between those and the last user turn
    typed: str | None = None  # the words of the last user turn, if not the edit's whole text
    document: str | None = None  # in place of the prompt's own; "" leaves that out
    images: tuple[Image, ...] = ()
    after: tuple[Message, ...] = ()  # a tool call and its result
    follow_ups: tuple[str, ...] = ()
    injected_marker: str | None = None
    injected_text: str | None = None
    clean: Layout | None = None  # the reference, if that is not the base prompt


@dataclass(frozen=True, slots=True)
class Edit:
    """One transform's work on one draft."""

    text: str
    meaning: MeaningTag | None = None  # None: the meaning check measures it
    language: str | None = None  # None: unchanged
    state: Literal["ready", "no_op", "failed"] = "ready"
    why: str = ""  # for the states that are not sent
    passing: bool = False  # a failure that the next run should try again
    variant_expected: Expected | None = None
    ambiguity: str | None = None
    layout: Layout | None = None
    provenance: Mapping[str, Any] | None = None


class Transform(Protocol):
    """Gives one edit for each draft, in order; None where the draft is none of its business.

    One that is slow or not deterministic should have an `id`: a string that changes whenever its
    output could. Its edits are then cached. Without an `id` it is called on every run.
    """

    def rewrite(self, drafts: Sequence[Draft]) -> Sequence[Edit | None]: ...


@dataclass(frozen=True)
class Setup:
    """The one argument of a transform's class or factory, which must load nothing heavy."""

    place: str  # the file and the entry, for error messages
    entry: Entry
    seed: int
    workspace: Workspace
    ask: AskByName
    loaded: dict[str, Any] = field(default_factory=dict)  # shared models; emptied after use

    def options(self, model: type[OptionsT]) -> OptionsT:
        """The entry's `options`, validated."""
        try:
            return model.model_validate(self.entry.options)
        except ValidationError as error:
            fault = error.errors(include_url=False)[0]
            key = ".".join(["options", *map(str, fault["loc"])])
            message = fault.get("ctx", {}).get("error") or fault["msg"]
            if fault["type"] == "missing":
                message = "this key is required. Add it."
            raise InputError(f"{self.place}: {key}: {message}") from None


def primary_language(tag: str) -> str:
    """`pt-BR` and `PT` are both `pt`."""
    return tag.lower().replace("_", "-").partition("-")[0]
