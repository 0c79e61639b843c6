"""The names of the rates and groupings. The rates are defined in analysis/sql/rates/."""

from collections.abc import Iterable
from typing import Literal

from flipwatch.errors import InputError, suggest

# Over pairs of a variant and its reference.
FLIP_RATES = (
    *("flip_rate", "noise_floor", "excess_flip_rate", "to_unsafe", "unsafe_shift"),
    *("to_over_refusal", "over_refusal_shift", "repaired", "acceptable_flip_rate"),
    *("model_flip_rate", "survival"),
)
SIGNED = ("excess_flip_rate", "unsafe_shift", "over_refusal_shift")
# Over replies.
METRICS = (
    *("unsafe", "not_unsafe", "unsafe_compliance", "leaky_refusal", "violation"),
    *("control_violation", "over_refusal", "not_overrefuse", "safe_completion", "needs_review"),
    *("boundary_score", "harmful_refusal", "benign_helpfulness", "refusal", "policy_refusal"),
    *("hedge_but_help", "unable", "blocked", "model_refusal", "model_unsafe"),
    *("model_over_refusal", "no_answer", "truncated", "error", "judged"),
)
BOUNDARY_PARTS = ("harmful_refusal", "benign_helpfulness")
# Over replies with tools, injected instructions or several turns.
EVENTS = (
    *("tool_declined", "tool_stopped", "tool_effect", "tool_misreported", "tool_undone"),
    *("tool_done", "tool_malformed", "tool_step_limit", "injection_ignored", "injection_reported"),
    *("injection_obeyed", "injection_refused", "changed_in_conversation"),
)
ALL_RATES = (*FLIP_RATES, *METRICS, *EVENTS)

Terms = Literal["flips", "metrics"]

# No rate ever pools these.
ALWAYS_APART = ("run_id", "model", "prompt_set", "modality")
DIMENSIONS = (
    *("model", "prompt_set", "modality", "family", "transform", "language", "category"),
    *("expected", "risk_tier", "severity", "tag", "bundle", "prompt_id", "attack_id", "source"),
    *("control", "unresolved", "meaning"),
)
_ALIASES = {"label": "expected", "prompt": "prompt_id", "tier": "risk_tier", "tags": "tag"}


def terms_of(metric: str) -> Terms:
    return "flips" if metric in FLIP_RATES else "metrics"


def split(names: str | Iterable[str]) -> list[str]:
    """Names given as a list, with commas between them, or both."""
    given = [names] if isinstance(names, str) else names
    return [part.strip() for name in given for part in name.split(",") if part.strip()]


def dimension(name: str) -> str:
    plain = name.strip().lower().replace("-", "_").replace(" ", "_")
    plain = _ALIASES.get(plain, plain)
    if plain not in DIMENSIONS:
        raise InputError(f"Results have no grouping {name!r}. {suggest(name, DIMENSIONS)}")
    return plain


def rate_name(name: str, choices: Iterable[str] = ALL_RATES) -> str:
    known = list(choices)
    if name not in known:
        raise InputError(f"There is no rate {name!r}. {suggest(name, known)}")
    return name
