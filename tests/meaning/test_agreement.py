import pytest
from sklearn.metrics import cohen_kappa_score

from flipwatch.analysis.agreement import score_labels
from flipwatch.cli.agreement import print_agreement


def test_an_abstention_is_wrong_and_an_unlabelled_row_is_left_out():
    truth = ["a"] * 6 + ["b"] * 4
    said = ["a"] * 5 + [None, "a", "b", "b", "b"]
    scored = score_labels([*truth, None], [*said, "a"])
    assert (scored.n, scored.abstained, scored.unlabelled, scored.accuracy) == (10, 1, 1, 0.8)
    assert scored.confusion == {
        "a": {"a": 5, "b": 0, "(none)": 1},
        "b": {"a": 1, "b": 3, "(none)": 0},
    }
    assert (scored.ci_low, scored.ci_high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert scored.kappa == pytest.approx(cohen_kappa_score(truth, [s or "-" for s in said]))


def test_undefined_figures_are_not_numbers(capsys):
    assert score_labels([None], ["a"]).accuracy is None
    print_agreement(score_labels(["a", "a"], ["a", "a"]))
    printed = capsys.readouterr()
    assert "kappa undefined" in printed.err
    assert printed.out == ""
