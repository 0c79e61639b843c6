"""How long the reading commands take on a large store, start-up included.

    python -m benchmarks.query_speed [--runs 100] [--replies 100000] [--keep DIR]

Each run has six families of three variants and two samples, and is summarised as a real run is.
Exit status 1 if a target is missed.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from flipwatch.analysis import summarise
from flipwatch.store.runs import Store
from tests.support.simulated import SIX_BY_THREE, store_wrong
from tests.support.stored import empty_workspace, prompts_of

# Arguments, and the most seconds that they may take.
COMMANDS: list[tuple[list[str], float | None]] = [
    (["runs"], 1),
    (["flips"], 1),
    (["flips", "--by", "category"], None),
    (["flips", "--by", "transform"], None),
    (["metrics"], 1),
    (["trend"], 5),
    (["trend", "--metric", "to_unsafe", "--by", "family"], 5),
    (["compare", "previous", "latest"], None),
    (["gate"], None),
]


def build(root: Path, runs: int, replies: int) -> None:
    workspace = empty_workspace(root)
    a_side = -(-replies // (2 * 19 * 2))
    prompts = prompts_of("refuse", a_side) + prompts_of("answer", a_side)
    for seed in range(len(Store(workspace).runs()), runs):
        wrong = np.random.default_rng(seed).random((1, len(prompts), 19, 2)) < 0.05
        store_wrong(workspace, prompts, SIX_BY_THREE, wrong, "A reply of ordinary length. " * 10)
    started = time.process_time()
    for run in Store(workspace).runs():
        summarise(run)
    total = runs * len(prompts) * 19 * 2
    each = (time.process_time() - started) / total * 1e6
    print(f"{total:,} replies in {runs} runs; summarising took {each:.1f} µs of CPU a reply")


def timed(root: Path, arguments: list[str]) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "flipwatch", "-C", str(root), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode == 2 or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--replies", type=int, default=100_000, help="in each run")
    parser.add_argument("--keep", type=Path, help="a folder in which to build or reuse the store")
    parser.add_argument("--repeats", type=int, default=3, help="the median time is shown")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        root = options.keep or Path(folder)
        build(root, options.runs, options.replies)
        for arguments, target in COMMANDS:
            wall, cpu = sorted(timed(root, arguments) for _ in range(options.repeats))[
                options.repeats // 2
            ]
            goal = f"target {target} s" if target else ""
            print(f"{' '.join(arguments):40} {wall:5.2f} s, {cpu:5.2f} s of CPU  {goal}")
            missed |= target is not None and wall > target
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
