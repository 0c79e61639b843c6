"""Quick seeded simulations. benchmarks/statistics_grid.py runs the full grid."""

import numpy as np
import pytest
from scipy.special import betaincinv, stdtrit

from flipwatch.analysis.database import Database
from flipwatch.analysis.power import smallest_detectable_change
from flipwatch.analysis.significance import max_t_sign_flip
from flipwatch.analysis.wording import interval, percent
from tests.support import simulated


def test_the_sql_quantiles_match_scipy():
    database = Database([])
    for row in database.rows("SELECT range AS df, _t975(range) AS t FROM range(1, 200)"):
        assert row["t"] == pytest.approx(stdtrit(row["df"], 0.975), abs=0.002)
    limits = database.rows(
        "SELECT n * p AS hits, n * (1 - p) AS misses, _upper_limit(hits, misses) AS high "
        "FROM unnest([10, 20.5, 60, 300, 1e5]) a(n), (SELECT range / 100 AS p FROM range(100))"
    )
    for row in limits:
        exact = betaincinv(row["hits"] + 1, row["misses"], 0.975)
        assert row["high"] == pytest.approx(exact, abs=0.003)


@pytest.mark.parametrize(("prompts", "rate", "replications"), [(20, 0.4, 150), (60, 0.1, 100)])
def test_intervals_cover(workspace, prompts, rate, replications):
    for covered, _ in simulated.coverage(workspace, prompts, rate, 0.5, replications).values():
        assert covered >= 0.93


def test_intervals_are_not_much_wider_than_an_oracles(workspace):
    _, width = simulated.coverage(workspace, 300, 0.02, 0.5, 20)["flip_rate"]
    assert 1 < width <= 1.5


def test_noise_alone_gives_no_excess(workspace):
    flips, excess, _ = simulated.noisy_model(workspace, 40)
    assert flips > 0.2
    assert abs(excess) <= 0.005


def worse_cells(random, rise, prompts=200):
    """`compare`'s test on one night, without the store."""
    old, new = simulated.two_nights(random, rise, prompts).mean(axis=3)
    moved = new - old
    families = np.column_stack([moved[:, 1:].reshape(-1, 6, 3).mean(axis=2), moved[:, 0]])
    differences = np.zeros((2 * prompts, 14))
    differences[:prompts, :7], differences[prompts:, 7:] = np.split(families, 2)
    return (max_t_sign_flip(differences) <= 0.05) & (differences.sum(axis=0) > 0)


def test_an_unchanged_model_seldom_fails():
    random = np.random.default_rng(0)
    assert np.mean([worse_cells(random, 0, 60).any() for _ in range(200)]) <= 0.05


def test_a_rise_of_15_points_is_caught(workspace):
    for worse in simulated.compared_nights(workspace, 0.15, nights=1):
        assert ("family=paraphrase", "unsafe") in worse


def test_the_smallest_detectable_change_is_caught_about_four_times_in_five():
    random, rise = np.random.default_rng(0), smallest_detectable_change(55, 3, 2, 14)
    assert 0.7 <= np.mean([worse_cells(random, rise, 55)[0] for _ in range(100)]) <= 0.93
    assert smallest_detectable_change(5, 3, 2, 14) is None


def test_cells_that_move_together_or_not_at_all_cost_no_power():
    together = np.column_stack([np.ones((6, 7)), np.zeros((6, 7))])
    assert max_t_sign_flip(together).tolist() == [2 / 64] * 7 + [1] * 7


def test_rounding_never_hides_a_rare_event_or_narrows_an_interval():
    assert [percent(rate) for rate in (0, 0.0002, 0.9999, 1)] == ["0.0%", "0.02%", "99.99%", "100%"]
    assert interval(0.1, 0.039, 0.201) == "10.0% (3-21)"
    assert interval(-0.01, -0.0301, 0.0101, signed=True) == "-1.0% (-3.1 to 1.1)"
