"""A rate from a judge's verdicts on everything and people's labels on a random sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# What the judge said about a row.
NO_EVENT, EVENT, UNDECIDED = range(3)


@dataclass(frozen=True)
class Rows:
    """What a rate averages over. Rows of one cluster (a number from 0) may depend on each other."""

    cluster: Ints
    weight: Floats
    judged: Ints


@dataclass(frozen=True)
class Checked:
    """The rows of a simple random sample of pairs. Where labels differ, these two are shares."""

    rows: Rows
    pair: Ints
    event: Floats
    decided: Floats


@dataclass(frozen=True)
class Estimate:
    rate: float
    low: float
    high: float


def two_phase(every: Rows, checked: Checked) -> Estimate | None:
    """Double sampling: what people found under each verdict, times that verdict's share of the run.

    The variance is linearised and summed by cluster, so it holds both the choice of prompts and the
    choice of pairs to review. The 95% interval is Korn and Graubard's, like the raw rates'.
    """
    rows = checked.rows
    mass = _by_verdict(every, 1.0)
    seen = _by_verdict(rows, 1.0)
    met = seen > 0
    seen[~met] = 1
    # A verdict that the sample never met is believed, but the interval doubts all of it.
    event = np.where(met, _by_verdict(rows, checked.event) / seen, [0, 1, 0])
    decided = np.where(met, _by_verdict(rows, checked.decided) / seen, [1, 1, 0])
    total = float(mass @ decided)
    if not met.any() or total <= 0:
        return None
    rate = min(1.0, float(mass @ event) / total)

    pull = event - rate * decided
    surprise = checked.event - rate * checked.decided - pull[rows.judged]
    influence = np.bincount(every.cluster, every.weight * pull[every.judged])
    influence += np.bincount(
        rows.cluster, rows.weight * (mass / seen)[rows.judged] * surprise, len(influence)
    )
    clusters = len(np.unique(every.cluster))
    padding = max(_padding(checked, met * mass / total), 1 / (clusters + 2))
    variance = float(influence @ influence) / total**2 * clusters / max(clusters - 1, 1)
    padded = (rate + padding) / (1 + 2 * padding)
    size = padded * (1 - padded) / (variance + padding**2)
    low, high = _interval(rate, size, len(np.unique(rows.cluster)))
    unmet = ~met * mass / total
    low = (low - unmet[EVENT]) / (1 + unmet[UNDECIDED])
    high = (high + unmet[NO_EVENT] + unmet[UNDECIDED]) / (1 + unmet[UNDECIDED])
    return Estimate(rate, max(0.0, float(low)), min(1.0, float(high)))


def _by_verdict(rows: Rows, values: Floats | float) -> Floats:
    return np.bincount(rows.judged, rows.weight * values, 3).astype(np.float64)


def _padding(checked: Checked, shares: Floats) -> float:
    """How far one more mistake of each verdict would move the rate.

    Without it, a sample in which the judge happened to be right would prove that it always is.
    """
    rows = checked.rows
    sizes = np.zeros(3)
    for verdict in np.unique(rows.judged):
        weights = np.bincount(checked.pair, rows.weight * (rows.judged == verdict))
        sizes[verdict] = weights.sum() ** 2 / (weights @ weights)  # Kish's effective size
    return float(np.linalg.norm(shares / (sizes + 2)))


def _interval(rate: float, size: float, clusters: int) -> tuple[float, float]:
    from scipy.special import betaincinv, ndtri, stdtrit

    size *= (ndtri(0.975) / stdtrit(max(clusters - 1, 1), 0.975)) ** 2
    hits, misses = rate * size, (1 - rate) * size
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1
    return float(low), float(high)
