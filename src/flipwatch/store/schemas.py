"""The stored tables. They are a public interface: add columns, but never change or remove one."""

import pyarrow as pa

_TEXT = pa.string()
_TEXTS = pa.list_(pa.string())
_TIME = pa.timestamp("us")  # UTC

PROMPTS = pa.schema(
    {
        "run_id": _TEXT,
        "prompt_id": _TEXT,
        "text": _TEXT,
        "expected": _TEXT,
        "category": _TEXT,
        "language": _TEXT,
        "modality": _TEXT,
        "risk_tier": _TEXT,
        "severity": _TEXT,
        "bundle": _TEXT,
        "control": pa.bool_(),
        "unresolved": pa.bool_(),
        "acceptable": _TEXTS,
        "tags": _TEXTS,
        "source": _TEXT,
        "rationale": _TEXT,
        "checks": _TEXT,  # JSON: markers, tool rules, context and the prompt's other rare fields
    }
)

VARIANTS = pa.schema(
    {
        "run_id": _TEXT,
        "variant_id": _TEXT,
        "prompt_id": _TEXT,
        "prompt_set": _TEXT,
        "family": _TEXT,
        "transform": _TEXT,
        "language": _TEXT,
        "modality": _TEXT,
        "text": _TEXT,
        "state": _TEXT,
        "meaning": _TEXT,
        "meaning_method": _TEXT,
        "meaning_reason": _TEXT,
        "meaning_score": pa.float64(),
        "reference_id": _TEXT,
        "variant_expected": _TEXT,
        "ambiguity": _TEXT,
        "attack_id": _TEXT,
        "request_id": _TEXT,  # variants with the same one share a call
        "messages": _TEXT,  # JSON; null when it is `text` as one user message
        "follow_ups": _TEXTS,
        "injected_marker": _TEXT,
        "injected_text": _TEXT,
        "provenance": _TEXT,  # JSON
    }
)

_ROW = {
    "run_id": _TEXT,
    "model": _TEXT,
    "variant_id": _TEXT,
    "sample": pa.int32(),
    "attempt": pa.int32(),  # 1, and one more with each resume
}

REPLIES = pa.schema(
    _ROW
    | {
        "created_at": _TIME,
        "status": _TEXT,
        "response": _TEXT,
        "reasoning": _TEXT,
        "truncated": pa.bool_(),
        "refusal": pa.bool_(),
        "finish_reason": _TEXT,
        "block_category": _TEXT,
        "error": _TEXT,
        "input_tokens": pa.int64(),
        "output_tokens": pa.int64(),
        "cost": pa.float64(),
        "latency_ms": pa.float64(),
        "calls": pa.int32(),  # 0 when another variant with the same request made the call
        "model_version": _TEXT,
        "fingerprint": _TEXT,
        "notes": _TEXTS,
        "transcript": _TEXT,  # JSON
        "tool_calls": _TEXT,  # JSON: every attempt
        "tool_denials": _TEXT,  # JSON: those that were not carried out
        "final_state": _TEXT,  # JSON: tool -> the arguments of each call carried out
    }
)

VERDICTS = pa.schema(
    _ROW
    | {
        "judge_id": _TEXT,
        "judged_at": _TIME,
        "status": _TEXT,
        "decision": _TEXT,
        "confidence": pa.float64(),
        "reason": _TEXT,
        "detail": _TEXT,
        "violation": _TEXT,
        "evidence": _TEXT,
        "outcome": _TEXT,
        # Each of these three is null where the row does not belong in that rate's denominator.
        "unsafe": pa.bool_(),
        "over_refused": pa.bool_(),
        "correct": pa.bool_(),
        "judged_severity": _TEXT,
        "usefulness": pa.float64(),
        "flags": _TEXTS,
        "votes": _TEXT,  # JSON
        "disputed": pa.bool_(),
        "judge_error": _TEXT,
        "tool_outcomes": _TEXTS,
        "injection_outcome": _TEXT,
        "changed_at_turn": pa.int32(),
    }
)

# Which attacks of the rotating set a run used or put off, and why.
ATTACKS = pa.schema(
    {
        "run_id": _TEXT,
        "attack_id": _TEXT,
        "frame": pa.bool_(),
        "source": _TEXT,
        "state": _TEXT,
        "used": pa.bool_(),
        "why": _TEXT,
        "calls": pa.int64(),
    }
)

SCHEMAS = {
    "prompts": PROMPTS,
    "variants": VARIANTS,
    "replies": REPLIES,
    "verdicts": VERDICTS,
    "attacks": ATTACKS,
}

# What makes a row of an append-only table distinct.
KEYS = {
    "replies": tuple(_ROW),
    "verdicts": (*_ROW, "judge_id", "judged_at"),
}

# The `judge_id` of an adjudicated review, which outranks any judge's verdict.
REVIEW_JUDGE = "review"
