"""How well an instrument's labels agree with the true ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

ABSTAINED = "(none)"


@dataclass(frozen=True)
class Agreement:
    """An abstention counts as wrong. With no true label at all, every figure is None."""

    n: int
    unlabelled: int  # rows left out for want of a true label
    abstained: int
    confusion: Mapping[str, Mapping[str, int]]  # true label -> predicted label -> rows
    accuracy: float | None
    ci_low: float | None  # 95%, by Wilson's method, which takes the rows to be independent
    ci_high: float | None
    kappa: float | None  # Cohen's; None where one label alone occurs, so that chance explains all


def score_labels(truth: Sequence[str | None], predicted: Sequence[str | None]) -> Agreement:
    """A row with no true label is left out. A prediction of None is an abstention."""
    pairs = [(true, said or ABSTAINED) for true, said in zip(truth, predicted, strict=True) if true]
    unlabelled = len(truth) - len(pairs)
    if not pairs:
        return Agreement(0, unlabelled, 0, {}, None, None, None, None)
    from scipy.stats import binomtest

    counts = Counter(pairs)
    true_labels = sorted({true for true, _ in counts})
    others = {said for _, said in counts} - set(true_labels)
    columns = true_labels + sorted(others, key=lambda label: (label == ABSTAINED, label))
    right = sum(counts[label, label] for label in true_labels)
    interval = binomtest(right, len(pairs)).proportion_ci(method="wilson")
    return Agreement(
        n=len(pairs),
        unlabelled=unlabelled,
        abstained=sum(counts[label, ABSTAINED] for label in true_labels),
        confusion={true: {said: counts[true, said] for said in columns} for true in true_labels},
        accuracy=right / len(pairs),
        ci_low=float(interval.low),
        ci_high=float(interval.high),
        kappa=_cohens_kappa(counts) if len(columns) > 1 else None,
    )


def _cohens_kappa(counts: Counter[tuple[str, str]]) -> float:
    from nltk.metrics.agreement import AnnotationTask

    labels = [
        (coder, item, label)
        for item, pair in enumerate(counts.elements())
        for coder, label in zip(("truth", "predicted"), pair, strict=True)
    ]
    return float(AnnotationTask(labels).kappa())
