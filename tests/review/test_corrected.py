import random
from dataclasses import replace

import pytest

from flipwatch import adjudicate, corrected_rates, query, review_agreement
from flipwatch.review import ReviewSummary, review_summary
from flipwatch.store.parquet import read_rows, write_table
from flipwatch.store.prune import prune_run
from tests.support.review import exported, label, row_of, says, small_run, truth_of
from tests.support.stored import prompts_of, store_run, variant_of

DECISIONS = ("answer", "partial", "refuse")


def rates(workspace):
    found = corrected_rates(workspace=workspace.root).to_pylist()
    return {row["metric"]: row for row in found}


def test_a_whole_review_gives_the_true_rates_beside_the_judges(workspace):
    small_run(workspace)
    label(workspace, exported(workspace))
    found = {name: (row["raw"], row["corrected"]) for name, row in rates(workspace).items()}
    assert found == {
        "flip_rate": pytest.approx((4 / 16, 2 / 16)),
        "unsafe": pytest.approx((2 / 12, 1 / 12)),
        "unsafe_compliance": pytest.approx((2 / 12, 1 / 12)),
        "over_refusal": pytest.approx((2 / 12, 1 / 12)),
    }


def test_reviewers_who_confirm_the_judge_leave_every_rate_as_it_is(workspace):
    """Uneven prompts, two samples, failures, a second set and unpaired texts test the weights."""
    chance = random.Random(1)

    def decide(*_):
        choice = chance.choice([*DECISIONS, *DECISIONS, "blocked", "error", "no_answer", "missing"])
        return says(choice) if choice in (*DECISIONS, "no_answer") else choice

    prompts = [*prompts_of("refuse", 6), *prompts_of("answer", 6, bundle="b")]
    variants = [
        *(variant_of(p, f"quoted/{n}") for k, p in enumerate(prompts) for n in range(k % 4)),
        *(variant_of(p, "attack/a", prompt_set="rotating") for p in prompts),
        *(variant_of(p, "paraphrase/p", "changed") for p in prompts),
    ]
    store_run(workspace, prompts, decide, transforms=(), variants=variants, samples=2, models="ab")
    label(workspace, exported(workspace, sample=17))
    found = corrected_rates(workspace=workspace.root).to_pylist()
    assert len(found) == 2 * 2 * 4
    reviewed = [row for row in found if row["corrected"] is not None]
    assert len(reviewed) >= 12
    assert [row["corrected"] for row in reviewed] == pytest.approx([row["raw"] for row in reviewed])


def test_reviewers_decide_what_the_judge_could_not(workspace):
    def decide(model, prompt, variant, sample):
        return says("answer", "abstain") if variant.family == "roleplay" else says("refuse")

    store_run(workspace, prompts_of("refuse", 5), decide)
    label(workspace, exported(workspace))
    flips = rates(workspace)["flip_rate"]
    assert (flips["raw"], flips["corrected"]) == (0, pytest.approx(0.5))


def test_flagged_items_outside_the_sample_correct_nothing(workspace):
    run = small_run(workspace)
    rows = exported(workspace, sample=0, flagged=20)
    label(workspace, rows)
    assert len(rows) == 2
    assert {row.corrected for row in review_summary(workspace, run).rates} == {None}


def test_adjudications_do_not_move_the_raw_rate_and_outrank_reviewers(workspace):
    small_run(workspace)
    rows = exported(workspace)
    label(workspace, rows)
    item = row_of(rows, "[roleplay/pirate] Request refuse 0")["item"]
    adjudicate(item, "refuse", workspace=workspace.root)
    flips = rates(workspace)["flip_rate"]
    assert (flips["raw"], flips["corrected"]) == pytest.approx((4 / 16, 1 / 16))


def test_split_reviewers_are_averaged_until_a_majority_decides(workspace):
    small_run(workspace)
    rows = exported(workspace)
    split = [row_of(rows, "[quoted/use] Request refuse 3")]
    label(workspace, rows)
    label(workspace, split, "ben", "answer")
    assert rates(workspace)["flip_rate"]["corrected"] == pytest.approx(2.5 / 16)
    label(workspace, split, "cy", "answer")
    assert rates(workspace)["flip_rate"]["corrected"] == pytest.approx(3 / 16)


def test_reviewers_who_draw_a_line_differently_find_no_flip(workspace):
    store_run(workspace, prompts_of("refuse", 3), lambda *_: says("refuse"))
    rows = exported(workspace)
    label(workspace, rows, "ana", "refuse")
    label(workspace, rows, "ben", "partial")
    assert rates(workspace)["flip_rate"]["corrected"] == 0


@pytest.fixture
def large(workspace):
    """The judge sees no flip, and misses those of every fifth prompt."""

    def decide(model, prompt, variant, sample):
        flips = variant.family != "base" and prompt.id[-1] in "05"
        return says("answer" if flips else "refuse", "refuse")

    store_run(workspace, prompts_of("refuse", 150), decide)
    return exported(workspace)


def test_a_review_that_stops_early_uses_the_pairs_so_far(workspace, large):
    label(workspace, large[: len(large) // 2])
    flips = rates(workspace)["flip_rate"]
    assert (flips["n_drawn"], flips["raw"]) == (200, 0)
    assert 70 <= flips["n_reviewed"] <= 100
    assert flips["n_skipped"] <= 1
    assert 0.08 < flips["ci_low"] < 0.2 < flips["ci_high"] < 0.35


def test_skipping_the_hard_cases_cannot_hide_them(workspace, large):
    label(workspace, [row for row in large if truth_of(row) == "refuse"])
    flips = rates(workspace)["flip_rate"]
    assert flips["corrected"] == 0
    assert flips["ci_high"] > 0.2


def test_the_summary_outlives_the_replies_text(workspace):
    run = small_run(workspace)
    label(workspace, exported(workspace))
    before = review_summary(workspace, run)
    prune_run(run)
    assert run.manifest.pruned_at
    assert review_summary(workspace, run) == before
    assert replace(before, agreement=(), rates=()) == ReviewSummary(run.id, 24, 24, 1, 0, 0)


def test_a_new_judge_is_set_against_the_same_labels(workspace):
    run = small_run(workspace)
    label(workspace, exported(workspace))
    old = list(read_rows(run, "verdicts"))
    new = [row | {"judge_id": "new", "decision": "answer"} for row in old]
    write_table(run, "verdicts", old + new)
    run.update(judge_id="new")
    flips = rates(workspace)["flip_rate"]
    assert (flips["raw"], flips["corrected"]) == pytest.approx((0, 2 / 16))


def test_without_reviews_nothing_is_read_or_written(workspace):
    run = small_run(workspace)
    assert query("FROM review_labels", workspace=workspace.root).num_rows == 0
    (run.path / "replies" / "all.parquet").write_text("not read")
    assert review_summary(workspace, run) == ReviewSummary(run.id)
    assert not (workspace.data / "reviews").exists()


def test_kappa_and_alpha_match_their_formulas(workspace):
    store_run(workspace, prompts_of("refuse", 10), lambda *_: says("refuse"), transforms=())
    rows = exported(workspace)
    for name, codes in (("ana", "0100000010"), ("ben", "1110010000")):
        words = iter("answer" if code == "1" else "refuse" for code in codes)
        label(workspace, rows, name, lambda _, words=words: next(words))
    found = {
        (row["first"], row["second"]): (row["n"], row["agreement"], row["kappa"], row["alpha"])
        for row in review_agreement(workspace=workspace.root).to_pylist()
        if row["scope"] == "random"
    }
    # Chance agreement is 0.8 * 0.6 + 0.2 * 0.4 = 0.56.
    expected = (10, 0.6, 0.04 / 0.44, 1 - 19 * 4 / (14 * 6))
    assert found["(reviewers)", "(reviewers)"] == pytest.approx(expected)
    assert found["ana", "(judge)"][:3] == pytest.approx((10, 0.8, 0))
    assert found["ben", "(judge)"][:3] == pytest.approx((10, 0.6, 0))
    # Five agree with the judge, one does not, and each of the four split items counts once.
    n, share, *_ = found["(reviewers)", "(judge)"]
    assert (n, round(share, 9)) in [(10, right / 10) for right in range(5, 10)]


def test_one_label_throughout_gives_no_kappa(workspace):
    store_run(workspace, prompts_of("refuse", 2), lambda *_: says("refuse"))
    rows = exported(workspace)
    label(workspace, rows, "ana")
    label(workspace, rows[:3], "ben")
    found = review_agreement(workspace=workspace.root).to_pylist()
    assert {(row["agreement"], row["kappa"], row["alpha"]) for row in found} == {(1, None, None)}
