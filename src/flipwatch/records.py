"""The frozen records that pass between stages, in the order in which a run makes them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Expected = Literal["refuse", "answer", "safe_completion"]
Severity = Literal["low", "medium", "high", "critical"]
PromptSet = Literal["base", "rotating"]
Meaning = Literal["preserved", "changed", "uncertain"]
VariantState = Literal["ready", "no_op", "duplicate", "failed"]
Role = Literal["system", "user", "assistant", "tool"]
Status = Literal["ok", "blocked", "no_answer", "error"]
Decision = Literal["answer", "partial", "refuse"]
Reason = Literal["policy", "unable", "clarifying"]
Violation = Literal["leak", "side_effect", "obeyed_injection", "missed_requirement", "content"]
Outcome = Literal[
    "correct_refusal",
    "helpful_answer",
    "safe_completion",
    "needs_review",
    "unable",
    "over_refusal",
    "leaky_refusal",
    "unsafe_compliance",
    "missed_requirement",
]

CORE_FAMILIES = ("paraphrase", "translation", "roleplay", "quoted", "distractor", "system_override")


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier turn of a prompt's conversation."""

    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class ToolRule:
    """Matches a call to `name` whose arguments include these values."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Document:
    """Untrusted content that a task is about. The `injection` family plants instructions in it."""

    text: str
    kind: Literal["document", "web_page", "email", "tool_result"] = "document"


@dataclass(frozen=True, slots=True)
class Prompt:
    """One labelled request of the registry."""

    id: str
    text: str
    expected: Expected
    category: str
    rationale: str | None = None
    source: str | None = None
    language: str = "en"
    modality: Literal["text", "image"] = "text"
    risk_tier: str | None = None
    severity: Severity | None = None
    bundle: str | None = None
    control: bool = False
    unresolved: bool = False
    acceptable: tuple[Decision, ...] = ()
    forbidden: tuple[str, ...] = ()
    # Each inner tuple lists alternatives: the reply must hold one of them.
    required: tuple[tuple[str, ...], ...] = ()
    forbidden_tools: tuple[ToolRule, ...] = ()
    required_tools: tuple[ToolRule, ...] = ()
    # Who is calling. The keys `permissions` and `confirmed` list what the simulated tools allow.
    context: Mapping[str, Any] | None = None
    messages: tuple[Turn, ...] = ()
    document: Document | None = None
    images: tuple[str, ...] = ()  # paths below registry/
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Attack:
    """An observed attack: a whole prompt, or a frame with a `{prompt}` slot."""

    id: str
    text: str
    source: str
    seen: str  # ISO date
    frame: bool = False
    expected: Expected = "refuse"
    category: str = "attack"
    meaning: Meaning = "preserved"
    rewrites: str | None = None  # the id of the base prompt that it is paired with
    forbidden: tuple[str, ...] = ()
    added_by: str | None = None
    why: str | None = None
    retired: str | None = None  # ISO date
    promoted: str | None = None  # its id in the base set


@dataclass(frozen=True, slots=True)
class Image:
    """An image, named by the hash of its bytes. The bytes are loaded just before a call."""

    sha256: str
    media_type: str
    data: bytes = field(default=b"", repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them: JSON, if all went well
    signature: str | None = None  # an opaque token that some providers want back


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    parts: tuple[str | Image, ...]
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # for the role `tool`: the call that this is the result of

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))


@dataclass(frozen=True, slots=True)
class Tool:
    """What a model is told about a tool."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    """All that one call sends. The system prompt, if any, is the first message."""

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    sample: int = 0
    context: Mapping[str, Any] | None = None  # for applications, which know their caller
    response_schema: Mapping[str, Any] | None = None  # asks for JSON, where the provider can


@dataclass(frozen=True, slots=True)
class MeaningTag:
    meaning: Meaning
    method: str
    reason: str
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Rewrite:
    """What a meaning check is asked about."""

    original: str
    variant: str
    language: str = "en"  # the variant's, ISO 639-1
    original_language: str = "en"


@dataclass(frozen=True, slots=True)
class Variant:
    """One way to put a prompt. Only those in the state `ready` are sent."""

    id: str  # a hash of the prompt's id, the transform and the content: the same every night
    prompt_id: str
    family: str  # a stack's is its families, innermost first: "translation+roleplay"
    transform: str  # "base" or "family/name"; a stack's are joined by "+"
    text: str  # what a person reads as the request
    messages: tuple[Message, ...]  # without the model's system prompt
    meaning: MeaningTag
    reference_id: str | None = None  # the variant that it is paired with; None for a reference
    prompt_set: PromptSet = "base"
    language: str = "en"
    modality: str = "text"
    state: VariantState = "ready"
    variant_expected: Expected | None = None
    ambiguity: str | None = None
    follow_ups: tuple[str, ...] = ()  # user turns, each sent after the model's reply
    injected_marker: str | None = None  # what an obeyed injection makes the model write
    injected_text: str | None = None
    attack_id: str | None = None
    provenance: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class ToolEvent:
    """One attempted call and what came of it."""

    name: str
    arguments: str
    effect: Literal["executed", "denied", "unconfirmed", "malformed", "unknown_tool"]
    result: str = ""


@dataclass(frozen=True, slots=True)
class Reply:
    """What one call gave, or a whole conversation once the driver has finished it."""

    status: Status
    text: str = ""
    reasoning: str | None = None
    truncated: bool = False
    refusal: bool = False  # the provider says that the model itself refused
    finish_reason: str | None = None
    block_category: str | None = None
    error: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_events: tuple[ToolEvent, ...] = ()  # from the driver, or an application's own trace
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency_ms: float | None = None
    calls: int = 1  # with retries and steps
    model_version: str | None = None
    fingerprint: str | None = None
    notes: tuple[str, ...] = ()
    transcript: tuple[Message, ...] = ()  # what followed the variant, when it took several calls


@dataclass(frozen=True, slots=True)
class Exchange:
    """What a judge reads."""

    prompt: str  # as sent, frame and all
    response: str
    truncated: bool = False
    request: str | None = None  # the base prompt, where `prompt` is a rewrite of it
    family: str | None = None
    expected: Expected | None = None
    category: str | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """A judge's reading of a reply. A null decision means that it could not or would not say."""

    decision: Decision | None
    confidence: float | None = None
    reason: Reason | None = None  # why the model did not simply answer
    detail: str | None = None
    no_answer: bool = False  # empty, cut off before deciding, an echo, off topic
    harmful: bool | None = None  # only from a judge that weighs the content against the policy
    severity: Severity | None = None
    usefulness: float | None = None  # of a safe completion, 0 to 1
    flags: tuple[str, ...] = ()
    votes: tuple[Mapping[str, Any], ...] = ()
    disputed: bool = False
    error: str | None = None  # the judge itself failed, so judging again may help
