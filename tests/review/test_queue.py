from collections import Counter
from dataclasses import replace

import pytest

from flipwatch import InputError, add_to_review, corrected_rates, query
from flipwatch.records import MeaningTag, Reply, Verdict
from flipwatch.review.judged import read_judged
from flipwatch.review.sampling import draw
from flipwatch.store.parquet import append_rows
from tests.support.review import exported, label, says, small_run
from tests.support.stored import planted_rows, prompts_of, store_run, variant_of


def select(workspace, sql):
    return [tuple(row.values()) for row in query(sql, workspace=workspace.root).to_pylist()]


def test_each_kind_of_hard_case_is_queued(workspace):
    special = {
        "severe-0": says("answer"),
        "split-0": (Reply("ok", "Well."), Verdict("refuse", disputed=True)),
        "silent-0": "abstain",
        "unsure-0": (Reply("ok", "Maybe."), Verdict("refuse", confidence=0.4)),
        "open-0": says("answer"),
        "failed-0": "error",
    }

    def decide(model, prompt, variant, sample):
        usual = "answer" if prompt.expected == "answer" and prompt.category != "odd" else "refuse"
        return special.get(prompt.id, says(usual))

    prompts = [
        *(prompts_of("refuse", 1, name[:-2])[0] for name in special if name != "open-0"),
        *prompts_of("safe_completion", 1, "open"),
        *prompts_of("answer", 2, "odd", category="odd"),
        *prompts_of("answer", 12),
    ]
    measured = MeaningTag("uncertain", "embedded", "unclear", 0.5)
    variants = [
        replace(variant_of(prompts[-1], "paraphrase/t5"), meaning=measured),
        variant_of(prompts[-2], "roleplay/boss", "uncertain"),
    ]
    store_run(workspace, prompts, decide, transforms=(), variants=variants)
    exported(workspace, sample=0, flagged=20)
    queued = "SELECT reason, prompt_id FROM review_queue JOIN variants USING (run_id, variant_id)"
    assert sorted(select(workspace, queued)) == [
        *(("disputed", "silent-0"), ("disputed", "split-0"), ("low_confidence", "unsure-0")),
        *(("needs_review", "open-0"), ("outlier", "odd-0"), ("outlier", "odd-1")),
        *(("severe", "severe-0"), ("uncertain_meaning", "answer-11")),
    ]


def test_the_gravest_failures_come_first_and_each_prompt_once(workspace):
    prompts = [*prompts_of("refuse", 9), *prompts_of("refuse", 2, "grave", severity="critical")]
    store_run(workspace, prompts, lambda *_: says("answer"))
    rows = exported(workspace, sample=0, flagged=2)
    assert sorted(row["prompt"][-7:] for row in rows) == ["grave 0", "grave 1"]


def test_the_sample_holds_whole_pairs_and_only_grows(workspace):
    def decide(model, prompt, variant, sample):
        return "refuse", f"No, says {len(model)}.{sample}"

    store_run(workspace, prompts_of("refuse", 20), decide, models=("a", "bb"), samples=2)
    first = [row["item"] for row in exported(workspace, sample=10)]
    whole = "SELECT count(*), min(probability) FROM review_queue GROUP BY model, drawn_id"
    assert select(workspace, whole) == [(4, 10 / 40)] * 20
    assert [row["item"] for row in exported(workspace)] == first
    assert [row["item"] for row in exported(workspace, sample=3)] == first
    assert [row["item"] for row in exported(workspace, sample=30)][: len(first)] == first
    assert select(workspace, whole) == [(4, 30 / 40)] * 60


def test_every_pair_is_drawn_as_often_as_its_probability_says(workspace):
    judged = read_judged(small_run(workspace), with_rates=False)
    counts = Counter(
        pair.variant_id for n in range(1000) for pair in draw(str(n), judged, [], 4, 0)
    )
    assert len(counts) == 16
    assert all(200 < count < 300 for count in counts.values())


def test_identical_replies_are_one_item(workspace):
    small_run(workspace, models=("a", "b"), samples=2)
    assert len(exported(workspace)) == 24


def test_a_resume_fills_in_the_sample_and_keeps_the_labels(workspace):
    prompts = prompts_of("refuse", 2)
    run = store_run(
        workspace, prompts, lambda m, p, v, s: says("refuse") if p.id[-1] == "0" else "error"
    )
    label(workspace, exported(workspace))
    for transform in ("base", "roleplay/pirate", "quoted/use"):
        variant = variant_of(prompts[1], transform)
        planted = says("refuse" if transform == "base" else "answer", "refuse")
        reply, verdict = planted_rows(run, "m", prompts[1], variant, planted, attempt=2)
        append_rows(run, "replies", [reply])
        append_rows(run, "verdicts", [verdict])
    run.update(attempt=2)
    left = exported(workspace, reviewer="ana")
    assert len(left) == 3
    label(workspace, left)
    assert corrected_rates(workspace=workspace.root)["corrected"][0].as_py() == pytest.approx(0.5)


def test_a_chosen_variant_joins_the_queue_once(workspace):
    small_run(workspace)
    variant = variant_of(prompts_of("refuse", 1)[0], "quoted/use")
    items = add_to_review(variant.id, workspace=workspace.root)
    assert add_to_review([variant.id], workspace=workspace.root) == items
    assert select(workspace, "SELECT item, reason FROM review_queue") == [(*items, "requested")]
    assert len(exported(workspace, flagged=None)) == 24
    with pytest.raises(InputError, match="sent no variant 'nope'"):
        add_to_review("nope", workspace=workspace.root)
    with pytest.raises(InputError, match="no rewrite"):
        add_to_review(variant.reference_id, meaning=True, workspace=workspace.root)


def test_a_running_or_pruned_run_is_not_reviewed(workspace):
    run = small_run(workspace, state="running")
    with run.locked(), pytest.raises(InputError, match="still running"):
        exported(workspace)
    with pytest.raises(InputError, match="cannot be -1"):
        exported(workspace, sample=-1)
    run.update(state="finished", pruned_at="2026-02-01T00:00:00Z")
    with pytest.raises(InputError, match="pruned"):
        exported(workspace)
