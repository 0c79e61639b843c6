"""How often the corrected 95% interval covers the true rate, in simulation.

    python benchmarks/review_coverage.py [--repeats 1000]

Each repeat makes up a run, lets a faulty judge read it, draws the sample as `flipwatch review`
does, labels it with the truth, and asks the product's estimator.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np

from flipwatch.review.corrected import corrected_rates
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
    Setting(0.1, prompts=24),
    Setting(0.1, prompts=1000, variants=1),
    Setting(0.1, prompts=50, samples=2),
    Setting(0.1, labelled=30),
    Setting(0.1, skipped=0.3),
]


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


def finding(code):
    return DECISIONS[code], OUTCOMES[code], code > 0, None


def simulate(setting, random, name):
    """The corrected flip and unsafe rates of one run, and its own true flip rate."""
    truth, said = decisions(setting, random)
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
    flips, unsafe = islice(corrected_rates(judged, sample, queue, opinions), 2)
    return flips, unsafe, truth[:, 1:].mean(), (said[:, 1:] != said[:, :1]).mean()


def coverage(setting, repeats, seed=0):
    random, sums = np.random.default_rng(seed), Counter()
    true_unsafe = setting.rate * setting.variants / (setting.variants + 1)
    for repeat in range(repeats):
        flips, unsafe, own, raw = simulate(setting, random, f"{seed}-{repeat}")
        sums.update(
            raw=raw,
            corrected=flips.corrected,
            width=flips.ci_high - flips.ci_low,
            covers=flips.ci_low <= setting.rate <= flips.ci_high,
            covers_own=bool(flips.ci_low <= own <= flips.ci_high),
            covers_unsafe=unsafe.ci_low <= true_unsafe <= unsafe.ci_high,
        )
    return {name: total / repeats for name, total in sums.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    repeats = parser.parse_args().repeats
    for seed, setting in enumerate(GRID):
        usual = vars(Setting(None))
        changes = ", ".join(f"{k}={v}" for k, v in vars(setting).items() if v != usual[k])
        figures = "  ".join(f"{k} {v:.3f}" for k, v in coverage(setting, repeats, seed).items())
        print(f"{changes:38}{figures}", flush=True)


if __name__ == "__main__":
    main()
