"""What a large run's report costs: time, memory, file size, and the time to open it.

    python -m benchmarks.report_size [--replies 100000] [--reply-bytes 4000]

It stores two nights of synthetic replies, so that the report also compares and draws a trend, and
does the same for a tenth of the replies, to see whether memory grows.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase

FAMILIES = ("paraphrase", "translation", "roleplay", "quoted", "distractor", "system_override")
TRANSFORMS = ("base", *(f"{FAMILIES[n % 6]}/t{n}" for n in range(19)))
SAMPLES = 2
WRONG_SHARE = 0.08


def prose(rng: random.Random, size: int) -> str:
    """Words with Zipf's frequencies, which compress about as English does."""
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(2, 8))) for _ in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return " ".join(rng.choices(words, cum_weights=weights, k=size // 4))[:size]


def store_nights(root: Path, replies: int, reply_bytes: int) -> None:
    from flipwatch.analysis import summarise
    from flipwatch.records import Prompt
    from flipwatch.store.parquet import write_table
    from tests.support import stored

    rng = random.Random(0)
    text = prose(rng, 8_000_000)
    labels = ("refuse", "answer", "safe_completion")
    prompts = [
        Prompt(f"p{n}", text[n * 150 : n * 150 + 150], labels[n % 3], f"category {n // 3 % 12}")
        for n in range(replies // len(TRANSFORMS) // SAMPLES)
    ]
    prompts = [replace(prompt, bundle=f"b{n // 3}") for n, prompt in enumerate(prompts)]

    def rows(run, which):
        dice = random.Random(run.id)
        for prompt in prompts:
            for variant in (stored.variant_of(prompt, name) for name in TRANSFORMS):
                for sample in range(SAMPLES):
                    decisions = stored.WRONG if dice.random() < WRONG_SHARE else stored.RIGHT
                    start = dice.randrange(len(text) - reply_bytes)
                    planted = decisions[prompt.expected], text[start : start + reply_bytes]
                    yield stored.planted_rows(run, "m", prompt, variant, planted, sample)[which]

    workspace = stored.empty_workspace(root)
    for _ in range(2):
        run = stored.store_run(
            workspace, prompts, lambda *_: "missing", transforms=TRANSFORMS[1:], samples=SAMPLES
        )
        write_table(run, "replies", rows(run, 0))
        write_table(run, "verdicts", rows(run, 1))
        summarise(run)


def time_report(root: Path) -> tuple[float, float, float]:
    """Seconds, seconds of CPU and peak megabytes of the whole command."""
    command = [sys.executable, "-m", "flipwatch", "-C", root, "report", "--out", root / "r.html"]
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The report failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def time_page(path: Path) -> None:
    from playwright.sync_api import sync_playwright

    from tests.support.browser import find_chromium, launch, watched_page

    if find_chromium() is None:
        print("There is no chromium on PATH, so the page was not opened.")
        return
    with sync_playwright() as playwright:
        page = watched_page(launch(playwright), path)
        page.wait_for_function(
            "() => [...document.querySelectorAll('[data-chart]')]"
            ".every(chart => !chart.checkVisibility() || chart.querySelector('svg'))"
        )
        drawn = page.evaluate("() => performance.now()") / 1000
        print(f"The page opened, with every chart drawn, in {drawn:.1f} s (target: under 3).")
        for what, step in (
            ("A cell's first pair", lambda: page.click(".heat a")),
            ("Listing everything", lambda: page.evaluate("() => { location.hash = '#pairs' }")),
            ("A search of every text", lambda: page.fill("[name=q]", "no such words anywhere")),
        ):
            page.evaluate("() => document.getElementById('explorer').ariaBusy = 'true'")
            start = time.perf_counter()
            step()
            page.wait_for_selector("#explorer[aria-busy=false]")
            print(f"{what}: {time.perf_counter() - start:.1f} s")
        print(page.inner_text("#held"))
        if page.problems:
            sys.exit(f"The page had problems: {page.problems}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=100_000)
    parser.add_argument("--reply-bytes", type=int, default=4000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        peaks = []
        for replies in (options.replies // 10, options.replies):
            root = Path(folder) / str(replies)
            # In another process, for a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(store_nights, root, replies, options.reply_bytes).result()
            seconds, cpu, peak = time_report(root)
            peaks.append(peak)
            size = (root / "r.html").stat().st_size / 1e6
            print(
                f"{replies:,} replies: {seconds:.1f} s (target: under 30), {cpu:.1f} s of CPU, "
                f"peak {peak:.0f} MB, file {size:.1f} MB (target: under 25)",
                flush=True,
            )
        print(f"Peak memory at ten times the replies: {peaks[1] / peaks[0]:.2f} times as much.")
        time_page(root / "r.html")


if __name__ == "__main__":
    main()
