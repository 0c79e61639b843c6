"""The test behind `compare`."""

import numpy as np
from numpy.typing import NDArray

_EXACT_UP_TO = 14  # clusters, whose every pattern of signs is tried
_DRAWS = 9_999
_BLOCK = 4_000_000  # signs in memory at once


def max_t_sign_flip(differences: NDArray[np.float64]) -> NDArray[np.float64]:
    """Two-sided p-values for no change in each cell, adjusted for testing all of them.

    `differences` has a row for each cluster and a column for each cell. If nothing changed, old
    and new are exchangeable, so each cluster's differences are as likely with their signs flipped.
    Flipping whole rows keeps the correlation between cells, and Westfall and Young's step-down
    maximum of the studentised sums controls the chance of any false alarm. It is seeded.
    """
    moved = differences[np.abs(differences).max(axis=1, initial=0) > 1e-12]
    if not moved.size:
        return np.ones(differences.shape[1])
    norms = np.sqrt((moved**2).sum(axis=0))
    scaled = moved / np.where(norms > 1e-12, norms, np.inf)
    observed = np.abs(scaled.sum(axis=0))
    order = np.argsort(observed)
    flipped = np.abs(_flipped_sums(scaled[:, order]))
    as_extreme = np.maximum.accumulate(flipped, axis=1) >= observed[order] - 1e-9
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(as_extreme.mean(axis=0)[::-1])[::-1]
    return adjusted


def _flipped_sums(scaled: NDArray[np.float64]) -> NDArray[np.float64]:
    """The columns' sums under many patterns of signs, the observed one among them."""
    clusters = len(scaled)
    if clusters <= _EXACT_UP_TO:
        bits = (np.arange(2**clusters)[:, None] >> np.arange(clusters)) & 1
        return np.asarray((1.0 - 2.0 * bits) @ scaled)
    random = np.random.default_rng(0)
    total = scaled.sum(axis=0)
    sums = [total[None, :]]
    step = max(1, _BLOCK // clusters)
    for start in range(0, _DRAWS, step):
        shape = (min(step, _DRAWS - start), (clusters + 7) // 8)
        flips = np.unpackbits(random.integers(256, size=shape, dtype=np.uint8), 1, clusters)
        sums.append(total - 2 * (flips @ scaled))
    return np.concatenate(sums)
