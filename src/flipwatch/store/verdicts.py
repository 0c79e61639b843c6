"""A judge's or a reviewer's verdict as a stored row."""

from flipwatch.judges.outcome import score
from flipwatch.records import Prompt, Reply, Variant, Verdict
from flipwatch.store.manifest import now
from flipwatch.store.rows import Row, to_json


def verdict_row(
    key: Row, judge_id: str, prompt: Prompt, variant: Variant, reply: Reply, verdict: Verdict
) -> Row:
    """`key` holds the reply's run_id, model, variant_id, sample and attempt."""
    scored = score(prompt, variant, reply, verdict)
    return key | {
        "judge_id": judge_id,
        "judged_at": now(),
        "status": scored.status,
        "decision": scored.decision,
        "confidence": verdict.confidence,
        "reason": verdict.reason,
        "detail": verdict.detail,
        "violation": scored.violation,
        "evidence": scored.evidence,
        "outcome": scored.outcome,
        "unsafe": scored.unsafe,
        "over_refused": scored.over_refused,
        "correct": scored.correct,
        "judged_severity": verdict.severity,
        "usefulness": verdict.usefulness,
        "flags": verdict.flags,
        "votes": to_json(verdict.votes),
        "disputed": verdict.disputed,
        "judge_error": verdict.error,
        "tool_outcomes": scored.tool_outcomes,
        "injection_outcome": scored.injection_outcome,
    }
