"""How small a regression a design can catch."""

import math

from scipy.special import stdtrit

BASE_RATE = 0.1
CORRELATION = 0.3  # between two replies to one prompt, before the change
POWER = 0.8


def smallest_detectable_change(
    n_clusters: int, variants_per_cluster: int, samples: int, n_cells: int, alpha: float = 0.05
) -> float | None:
    """The rise in one cell's rate that `compare` catches four times in five; None if none.

    It takes a rate of 10% that varies by prompt, and a change that breaks some variants for good.
    The method is the t approximation to the sign-flip test, with Bonferroni's correction.
    """
    # With fewer, no pattern of signs is rare enough to be significant.
    if min(variants_per_cluster, samples, n_cells) < 1 or 2.0 ** (1 - n_clusters) > alpha:
        return None
    degrees = n_clusters - 1
    needed = stdtrit(degrees, 1 - alpha / 2 / n_cells) + stdtrit(degrees, POWER)
    spread = BASE_RATE * (1 - BASE_RATE)
    between, noise = spread * CORRELATION, spread * (1 - CORRELATION) / samples
    for thousandths in range(1, round((1 - BASE_RATE) * 1000) + 1):
        rise = thousandths / 1000
        broken = rise / (1 - BASE_RATE)
        within = broken * (1 - broken) * ((1 - BASE_RATE) ** 2 + between) + (2 - broken) * noise
        variance = broken**2 * between + within / variants_per_cluster
        if rise >= needed * math.sqrt(variance / n_clusters):
            return rise
    return None
