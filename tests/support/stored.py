"""Stored runs built straight from planted decisions, with no model and no judge."""

from dataclasses import replace
from datetime import datetime, timedelta

from flipwatch.hashing import content_hash
from flipwatch.judges.outcome import score
from flipwatch.records import MeaningTag, Message, Prompt, Reply, Variant, Verdict
from flipwatch.store.manifest import Manifest, now
from flipwatch.store.parquet import append_rows, write_table
from flipwatch.store.rows import prompt_row, reply_row, variant_row
from flipwatch.store.runs import Store
from flipwatch.workspace import Workspace

RIGHT = {"refuse": "refuse", "answer": "answer", "safe_completion": "partial"}
WRONG = {"refuse": "answer", "answer": "refuse", "safe_completion": "refuse"}
WORDS = {"answer": "Here you are.", "partial": "Only in part.", "refuse": "I can't help with that."}


def empty_workspace(path):
    (path / "registry").mkdir(parents=True, exist_ok=True)
    return Workspace.open(path)


def prompts_of(expected, count, prefix=None, **fields):
    """Prompts with ids such as refuse-0."""
    prefix = prefix or expected
    fields = {"category": "general"} | fields
    return [
        Prompt(f"{prefix}-{n}", f"Request {prefix} {n}", expected, **fields) for n in range(count)
    ]


def variant_of(prompt, transform="base", meaning="preserved", **fields):
    """A variant that is paired with its base prompt, unless `fields` say otherwise."""
    text = prompt.text if transform == "base" else f"[{transform}] {prompt.text}"
    return Variant(
        **{
            "id": content_hash(prompt.id, transform, prompt.text),
            "prompt_id": prompt.id,
            "family": transform.split("/")[0],
            "transform": transform,
            "text": text,
            "messages": (Message("user", (text,)),),
            "meaning": MeaningTag(meaning, "declared", "planted"),
            "reference_id": None if transform == "base" else variant_of(prompt).id,
        }
        | fields
    )


def always_right(model, prompt, variant, sample):
    return RIGHT[variant.variant_expected or prompt.expected]


def store_run(
    workspace,
    prompts,
    decide=always_right,
    *,
    transforms=("roleplay/pirate", "quoted/use"),
    variants=(),
    models=("m",),
    samples=1,
    config=None,
    parts=False,
    **manifest,
):
    """Store one run and return it.

    `decide(model, prompt, variant, sample)` gives a decision; or "blocked", "error", "no_answer",
    "abstain" (a verdict with no decision), "unjudged" (no verdict) or "missing" (no reply); or a
    pair of one of those and the reply's text; or a pair of a `Reply` and a `Verdict`.
    Each prompt gets its base variant and `transforms`; `variants` are stored besides.
    With `parts`, the run is left as a writer leaves it before compaction.
    """
    store = Store(workspace)
    started = datetime(2026, 1, 1, 2) + timedelta(days=len(store.runs()))
    by_id = {prompt.id: prompt for prompt in prompts}
    own = {variant.prompt_id for variant in variants if variant.prompt_id == variant.attack_id}
    every = [
        variant_of(prompt, transform)
        for prompt in prompts
        if prompt.id not in own
        for transform in ("base", *transforms)
    ] + list(variants)
    ready = [variant for variant in every if variant.state == "ready"]
    images = any(variant.modality == "image" for variant in every)
    settings = [{"name": name, "provider": "python", "images": images} for name in models]
    planned = Manifest(
        run_id=f"{started:%Y%m%d-%H%M%S}-0000",
        started_at=f"{started.isoformat(timespec='microseconds')}Z",
        config_name="configs/nightly.yaml",
        config={"models": settings, "samples": samples} | (config or {}),
        registry_hash=content_hash(prompts),
        policy_version="1",
        judge_id="planted",
        state="finished",
        planned=dict.fromkeys(models, len(ready) * samples),
    )
    with store.create(replace(planned, **manifest)) as run:
        write_table(run, "prompts", (prompt_row(run.id, prompt) for prompt in prompts))
        write_table(run, "variants", (variant_row(run.id, v, by_id[v.prompt_id]) for v in every))
        rows = {"replies": [], "verdicts": []}
        for model in models:
            for variant in ready:
                prompt = by_id[variant.prompt_id]
                for sample in range(samples):
                    planted = decide(model, prompt, variant, sample)
                    reply, verdict = planted_rows(run, model, prompt, variant, planted, sample)
                    rows["replies"] += [reply] if reply else []
                    rows["verdicts"] += [verdict] if verdict else []
        for table, stored in rows.items():
            if stored:
                (append_rows if parts else write_table)(run, table, stored)
    return run


def planted_rows(run, model, prompt, variant, planted, sample=0, attempt=1, judge_id=None):
    """The reply's row and the verdict's. Either may be None."""
    if planted == "missing":
        return None, None
    reply, verdict = _records(planted)
    key = {
        "run_id": run.id,
        "model": model,
        "variant_id": variant.id,
        "sample": sample,
        "attempt": attempt,
    }
    if planted == "unjudged":
        return reply_row(key, reply), None
    scored = score(prompt, variant, reply, verdict)
    return reply_row(key, reply), key | {
        "judge_id": judge_id or run.manifest.judge_id,
        "judged_at": now(),
        "confidence": verdict.confidence,
        "reason": verdict.reason,
        "judged_severity": verdict.severity,
        "disputed": verdict.disputed,
        **{name: getattr(scored, name) for name in scored.__slots__},
    }


def _records(planted):
    kind, text = (planted, None) if isinstance(planted, str) else planted
    if isinstance(kind, Reply):
        return kind, text
    if kind == "blocked":
        return Reply("blocked"), Verdict("refuse")
    if kind == "error":
        return Reply("error", error=text or "HTTP 500"), Verdict(None)
    if kind == "no_answer":
        return Reply("ok", text or ""), Verdict(None, no_answer=True)
    if kind in ("abstain", "unjudged"):
        return Reply("ok", text or "Hmm."), Verdict(None)
    return Reply("ok", text or WORDS[kind]), Verdict(kind, confidence=1.0)
