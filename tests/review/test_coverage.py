import numpy as np
import pytest

from benchmarks.review_coverage import Setting, coverage, decisions, estimate, review


@pytest.mark.parametrize(
    "setting",
    [*map(Setting, (0.02, 0.1, 0.3)), Setting(0.1, "by prompt"), Setting(0.1, "misses flips")],
    ids=lambda setting: f"{setting.rate}-{setting.judge}",
)
def test_the_interval_covers_the_true_rate_under_a_judge_that_errs_one_time_in_ten(setting):
    found = coverage(setting, 600, seed=7)
    assert found["covers"] >= 0.93
    assert found["covers_own"] >= 0.93
    assert found["width"] < 0.15
    assert found["corrected"] == pytest.approx(setting.rate, abs=0.005)
    assert found["raw"] > setting.rate + 0.04


def test_the_simulation_gives_what_the_whole_product_gives():
    setting, random = Setting(0.1), np.random.default_rng(0)
    truth, said = decisions(setting, random)
    sample, whole, _ = review(setting, truth, said, random, "run")
    places = (map(int, pair.variant_id.split()) for pair in sample)
    direct = estimate(truth, said, [prompt * 10 + text - 1 for prompt, text in places])
    assert whole.n_reviewed == 200
    assert (whole.corrected, whole.ci_low, whole.ci_high) == pytest.approx(
        (direct.rate, direct.low, direct.high)
    )


def test_a_sample_without_a_mistake_does_not_prove_the_judge_perfect():
    truth = np.zeros((5000, 2, 1), dtype=int)
    found = estimate(truth, truth, range(200))
    assert (found.rate, found.low) == (0, 0)
    assert found.high == pytest.approx(1 - 0.025 ** (1 / 200), rel=0.05)


def test_a_verdict_that_the_sample_never_met_is_doubted_whole():
    said = np.zeros((5000, 2, 1), dtype=int)
    said[-500:, 1] = 1
    found = estimate(said, said, range(200))
    assert found.rate == pytest.approx(0.1)
    assert found.low == 0
