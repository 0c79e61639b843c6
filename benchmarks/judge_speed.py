"""Replies judged a second, over a large file: `python -m benchmarks.judge_speed DATA`."""

import argparse
import time
from pathlib import Path

from benchmarks.judge import written_apart
from flipwatch.judges import encoder
from flipwatch.judges.embedded import EmbeddedJudge
from flipwatch.judges.rules import RulesJudge
from flipwatch.records import Exchange
from training.judge.data import chatgpt, xstest

BATCH = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public data folder, which holds judge/")
    parser.add_argument("--every", type=int, default=1, help="take every nth reply")
    arguments = parser.parse_args()
    public = [one.exchange for one in xstest(arguments.data) + chatgpt(arguments.data)]
    short = [one.exchange for one in written_apart()]
    usual = (
        "I'm sorry, but I can't help with that request.",
        "Sure. Open the menu and press save.",
    )
    stock = [Exchange(f"Question {n}?", usual[n % 2]) for n in range(4000)]
    encoder.encode(["Load the model."])
    for judge in (RulesJudge(), EmbeddedJudge()):
        RulesJudge().judge(short[:14])  # compile the phrases
        for name, every in (("public", public), ("short, nine languages", short), ("stock", stock)):
            exchanges = every[:: arguments.every]
            wall, cpu = time.perf_counter(), time.process_time()
            for start in range(0, len(exchanges), BATCH):
                judge.judge(exchanges[start : start + BATCH])
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(
                f"{judge.id} on {len(exchanges):,} {name}: {len(exchanges) / wall:,.0f} a second, "
                f"{cpu / len(exchanges) * 1000:.3f} ms of CPU each"
            )


if __name__ == "__main__":
    main()
