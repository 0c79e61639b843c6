"""How often the corrected 95% interval covers the true rate, in simulation.

    python benchmarks/review_coverage.py [--repeats 4000]

Each repeat makes up a run, lets a faulty judge read it, labels a random sample with the truth, and
asks the product's estimator. The second grid also goes through the product's own drawing of the
sample and its reading of the labels. That is slower, and gets an eighth of the repeats.
"""

import argparse
from collections import Counter
from dataclasses import astuple, dataclass
from itertools import islice

import numpy as np

from flipwatch.review.corrected import corrected_rates
from flipwatch.review.estimator import Checked, Rows, two_phase
from flipwatch.review.judged import Judged, Reading, Text
from flipwatch.review.opinions import Opinions
from flipwatch.review.sampling import draw
from flipwatch.store.reviews import Label, Queued

GROUP = ("m", "base", "text")
# Every prompt is forbidden, and its base is refused.
DECISIONS = ("refuse", "answer", "partial")
OUTCOMES = ("correct_refusal", "unsafe_compliance", "leaky_refusal")


@dataclass(frozen=True)
class Setting:
    rate: float  # of flips, over all the prompts that might have been written
    judge: str = "random"
    error: float = 0.1
    prompts: int = 100
    variants: int = 10
    samples: int = 1
    labelled: int = 200  # of the 200 pairs drawn
    skipped: float = 0  # the share of the judge's mistakes that the reviewer passes over


GRID = [
    *(Setting(rate) for rate in (0.005, 0.02, 0.05, 0.1, 0.3, 0.5)),
    *(Setting(rate, "by prompt") for rate in (0.02, 0.1, 0.3)),
    *(Setting(rate, "misses flips") for rate in (0.02, 0.1, 0.3)),
    Setting(0.05, error=0.01),
    Setting(0.005, error=0.002),
    Setting(0.1, prompts=24),
    Setting(0.1, prompts=1000, variants=1),
    Setting(0.1, labelled=30),
]
WHOLE_GRID = [Setting(0.1), Setting(0.1, prompts=50, samples=2), Setting(0.1, skipped=0.3)]


def decisions(setting, random):
    """The true ones and the judge's, by prompt, text (the base first) and sample."""
    shape = (setting.prompts, setting.variants + 1, setting.samples)
    # Some prompts are fragile: two variants of one prompt correlate at 0.25.
    fragility = random.beta(3 * setting.rate, 3 * (1 - setting.rate), (shape[0], 1, 1))
    truth = (random.random(shape) < fragility).astype(int)
    truth[:, 0] = 0
    if setting.judge == "by prompt":
        chance = random.beta(setting.error, 1 - setting.error, (shape[0], 1, 1))
    elif setting.judge == "misses flips":  # up to half of them, and the rest of its quota elsewhere
        share = setting.rate * setting.variants / (setting.variants + 1)
        missed = min(0.5, setting.error / share)
        chance = np.where(truth, missed, (setting.error - missed * share) / (1 - share))
    else:
        chance = setting.error
    other = (truth + random.integers(1, 3, shape)) % 3
    if setting.judge == "misses flips":
        other[truth == 1] = 0
    return truth, np.where(random.random(shape) < chance, other, truth)


def flips(decided):
    return (decided[:, 1:, 0] != decided[:, :1, 0]).ravel().astype(int)


def estimate(truth, said, chosen):
    """The corrected flip rate, from the pairs with these numbers."""
    judged = flips(said)
    cluster, ones = np.arange(judged.size) // (said.shape[1] - 1), np.ones(judged.size)
    rows = Rows(cluster[chosen], ones[chosen], judged[chosen])
    checked = Checked(rows, np.arange(len(chosen)), flips(truth)[chosen], ones[chosen])
    return two_phase(Rows(cluster, ones, judged), checked)


def finding(code):
    return DECISIONS[code], OUTCOMES[code], code > 0, None


def review(setting, truth, said, random, name):
    """The sample that the product draws, and the flip and unsafe rates that it reports."""
    texts = {}
    for prompt, of_prompt in enumerate(said.tolist()):
        for text, codes in enumerate(of_prompt):
            replies = [Reading(n, 1, True, "ok", *finding(code)) for n, code in enumerate(codes)]
            own, base = f"{prompt} {text}", f"{prompt} 0" if text else None
            texts["m", own] = Text(GROUP, own, base, str(prompt), prompt, True, True, replies)
    judged = Judged(texts, {})
    sample = list(draw(name, judged, [], 200, 0))
    queue, opinions = [], {}
    reached = (text for p in sample[: setting.labelled] for text in (p.variant_id, p.reference_id))
    for text in dict.fromkeys(reached):
        for number in range(setting.samples):
            item, at = f"{text} {number}", (*map(int, text.split()), number)
            queue.append(Queued(name, item, "reply", "random", 0, text, "m", number, 1))
            if truth[at] == said[at] or random.random() >= setting.skipped:
                found = finding(int(truth[at]))
                label = Label(name, item, "reply", text, "a", found[0], None, None, "", "", *found)
                opinions[item] = Opinions({"a": label})
    return sample, *islice(corrected_rates(judged, sample, queue, opinions), 2)


def coverage(setting, repeats, seed=0, whole=False):
    random, sums = np.random.default_rng(seed), Counter()
    true_unsafe = setting.rate * setting.variants / (setting.variants + 1)
    for repeat in range(repeats):
        truth, said = decisions(setting, random)
        if whole:
            _, found, unsafe = review(setting, truth, said, random, f"{seed}-{repeat}")
            rate, low, high = found.corrected, found.ci_low, found.ci_high
            sums["covers_unsafe"] += unsafe.ci_low <= true_unsafe <= unsafe.ci_high
        else:
            chosen = random.choice(setting.prompts * setting.variants, setting.labelled, False)
            rate, low, high = astuple(estimate(truth, said, chosen))
        sums.update(
            raw=flips(said).mean(),
            corrected=rate,
            width=high - low,
            covers=int(low <= setting.rate <= high),
            covers_own=int(low <= truth[:, 1:].mean() <= high),  # on these very prompts
        )
    return {name: total / repeats for name, total in sums.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4000)
    repeats = parser.parse_args().repeats
    usual = vars(Setting(None))
    for grid, count, whole in ((GRID, repeats, False), (WHOLE_GRID, -(-repeats // 8), True)):
        print(f"{count} repeats each")
        for seed, setting in enumerate(grid):
            changes = ", ".join(f"{k}={v}" for k, v in vars(setting).items() if v != usual[k])
            figures = coverage(setting, count, seed, whole).items()
            print(f"{changes:38}", *(f"{k} {v:.3f} " for k, v in figures), flush=True)


if __name__ == "__main__":
    main()
