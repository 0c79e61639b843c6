"""Seeded simulations of the intervals, the excess flip rate, `compare` and its power.

    python -m benchmarks.statistics_grid [--replications 1000] [--nights 400] [PART ...]

Each simulated run is stored as Parquet and read by the product's own SQL and tests.
Exit status 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from flipwatch.analysis.power import smallest_detectable_change
from flipwatch.workspace import Workspace
from tests.support import simulated
from tests.support.stored import empty_workspace

BATCH = 100  # replications in one stored run
BROKEN_CELL = ("family=paraphrase", "unsafe")


@contextmanager
def scratch() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        yield empty_workspace(Path(folder))


def intervals(options: argparse.Namespace) -> Iterator[bool]:
    print("correlation  prompts  rate  flip rate: covered, width   unsafe shift: covered, width")
    for correlation, prompts, rate in product((0.5, 1.0), (20, 60, 300), (0.02, 0.1, 0.4)):
        batches = []
        for seed in range(max(1, options.replications // BATCH)):
            with scratch() as workspace:
                batches.append(
                    simulated.coverage(workspace, prompts, rate, correlation, BATCH, seed)
                )
        figures = [
            sum(batch[name][position] for batch in batches) / len(batches)
            for name in ("flip_rate", "unsafe_shift")
            for position in (0, 1)
        ]
        print(f"{correlation:11} {prompts:8} {rate:5}", *(f"{x:13.3f}" for x in figures))
        yield min(figures[0], figures[2]) >= 0.93 and (prompts < 300 or figures[1] <= 1.5)


def noise(options: argparse.Namespace) -> Iterator[bool]:
    with scratch() as workspace:
        flips, excess, covered = simulated.noisy_model(workspace, options.replications // 2)
    print(f"Noisy model: flip rate {flips:.3f}, excess {excess:+.4f}, 0 covered {covered:.3f}")
    yield abs(excess) <= 0.005 and covered >= 0.93


def _nights(rise: float, nights: int, prompts: int = 200) -> list[list[tuple[str, str]]]:
    found = []
    for seed in range(max(1, nights // 20)):
        with scratch() as workspace:
            found += simulated.compared_nights(workspace, rise, 20, prompts, seed)
    return found


def _caught(rise: float, nights: int, prompts: int = 200) -> tuple[int, int]:
    found = _nights(rise, nights, prompts)
    return sum(BROKEN_CELL in worse for worse in found), len(found)


def compare(options: argparse.Namespace) -> Iterator[bool]:
    quiet = _nights(0, options.nights)
    alarms = sum(map(bool, quiet))
    print(f"Unchanged model: compare failed on {alarms} of {len(quiet)} nights")
    yield alarms <= 0.05 * len(quiet)
    caught, nights = _caught(0.15, options.nights // 4)
    print(f"One family up 15 points: caught on {caught} of {nights} nights")
    yield caught >= 0.9 * nights


def power(options: argparse.Namespace) -> Iterator[bool]:
    for prompts in (20, 55, 200):
        rise = smallest_detectable_change(prompts, 3, 2, 14)
        assert rise is not None
        caught, nights = _caught(rise, options.nights // 4, prompts)
        print(f"{prompts} prompts: predicted {rise:.3f}, caught on {caught} of {nights} nights")
        yield caught >= 0.7 * nights


def main() -> None:
    parts = {part.__name__: part for part in (intervals, noise, compare, power)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--nights", type=int, default=400)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}")
    met = [ok for name in options.parts or parts for ok in parts[name](options)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
