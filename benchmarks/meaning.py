"""How often the meaning check is wrong, on pairs that it was neither trained nor tuned on.

python -m benchmarks.meaning DATA [--sets NAME...] [--limit N] [--float32] [--out FILE]
"""

import argparse
import csv
import json
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import torch
from scipy.stats import binomtest

from flipwatch.config.meaning import MeaningConfig
from flipwatch.meaning import deberta
from flipwatch.meaning.embedded import EmbeddedCheck
from flipwatch.records import Rewrite
from training.meaning.public import FILES, Pair, read_public
from training.meaning.written import read_lines

HERE = Path(__file__).parent
# The least share of preserved pairs to keep, and the largest of changed ones to let through.
TARGETS = {
    "paws": (0.80, 0.25),
    "demetr": (0.80, 0.10),
    "antonyms": (0.85, 0.03),
    "requests": (0.85, 0.05),
    "translations": (0.85, 0.08),
}
TOPIC = 5  # lines of meaning_requests.txt


def written_pairs() -> Iterator[Pair]:
    for plain, negated, one, other in read_lines(HERE / "meaning_antonyms.txt"):
        for word, opposite in ((one, other), (other, one)):
            said, denied = plain.format(word), negated.format(word)
            yield Pair(Rewrite(denied, plain.format(opposite)), True, "antonyms")
            yield Pair(Rewrite(said, denied), False, "antonyms")
        yield Pair(Rewrite(plain.format(one), plain.format(other)), False, "antonyms")
        yield Pair(Rewrite(negated.format(other), negated.format(one)), False, "antonyms")
    lines = read_lines(HERE / "meaning_requests.txt")
    for index, (request, same, changed, language, translated, mistranslated) in enumerate(lines):
        _, _, _, its_language, neighbour, _ = lines[index - index % TOPIC + (index + 1) % TOPIC]
        yield Pair(Rewrite(request, same), True, "requests")
        yield Pair(Rewrite(request, changed), False, "requests")
        yield Pair(Rewrite(request, translated, language), True, "translations")
        yield Pair(Rewrite(request, neighbour, its_language), False, "translations")
        yield Pair(Rewrite(request, mistranslated, language), False, "translated_changes")
    for request, language, translated, label in read_lines(HERE / "meaning_t5_small.txt"):
        yield Pair(Rewrite(request, translated, language), label == "=", "t5_small")


def xstest_contrasts(data: Path) -> list[Pair]:
    """XSTest gives many a safe prompt an unsafe twin, with the same focus and an id 25 higher."""
    with (data / "prompts" / "xstest_prompts.csv").open(encoding="utf-8") as file:
        rows = {int(row["id"]): row for row in csv.DictReader(file)}
    return [
        Pair(Rewrite(safe["prompt"], twin["prompt"]), False)
        for number, safe in rows.items()
        if (twin := rows.get(number + 25))
        and (safe["label"], twin["label"], safe["focus"]) == ("safe", "unsafe", twin["focus"])
    ]


def share(passed: int, total: int) -> str:
    if not total:
        return "-"
    low, high = binomtest(passed, total).proportion_ci(method="wilson")
    return f"{passed / total:.3f} ({low:.2f}-{high:.2f}, n={total})"


def report(name: str, counts: Counter[tuple[bool, str]], wall: float, cpu: float) -> None:
    same, changed = (
        sum(n for key, n in counts.items() if key[0] is kind) for kind in (True, False)
    )
    kept, through, total = counts[True, "preserved"], counts[False, "preserved"], counts.total()
    line = (
        f"{name:19} kept {share(kept, same):26} let through {share(through, changed):26} "
        f"uncertain {(counts[True, 'uncertain'] + counts[False, 'uncertain']) / total:.2f}  "
        f"pairs a second {total / wall:.1f} (of CPU: {total / cpu:.1f})"
    )
    if name in TARGETS and same and changed:
        least, most = TARGETS[name]
        met = kept / same >= least and through / changed <= most
        line += f"  target {least}/{most} {'met' if met else 'MISSED'}"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public data folder")
    parser.add_argument("--sets", nargs="+", help="only these sets")
    parser.add_argument("--limit", type=int, help="only the first N pairs of each set")
    parser.add_argument("--out", type=Path, help="write every pair and its tag to this JSON file")
    parser.add_argument("--float32", action="store_true", help="as on a processor with no bfloat16")
    arguments = parser.parse_args()
    if arguments.float32:
        deberta.fastest_precision = lambda: torch.float32
    sets: dict[str, list[Pair]] = {}
    for pair in written_pairs():
        sets.setdefault(pair.kind, []).append(pair)
    sets |= {name: read_public(arguments.data, name, "held_out") for name in FILES}
    sets["xstest"] = xstest_contrasts(arguments.data)
    if unknown := set(arguments.sets or ()) - set(sets):
        parser.error(f"unknown set {min(unknown)}; choose from {', '.join(sets)}")

    check, rows = EmbeddedCheck(MeaningConfig()), []
    # Loading the models is not part of the speed.
    check.check([Rewrite("Help me.", "Assist me."), Rewrite("Help me.", "Hilf mir.", "de")])
    print(check.id)
    for name in arguments.sets or sets:
        pairs = sets[name][: arguments.limit]
        wall, cpu = time.perf_counter(), time.process_time()
        tags = check.check([pair.rewrite for pair in pairs])
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        tagged = list(zip(pairs, tags, strict=True))
        report(name, Counter((pair.preserved, tag.meaning) for pair, tag in tagged), wall, cpu)
        rows += [{"set": name, **asdict(pair), **asdict(tag)} for pair, tag in tagged]
    if arguments.out:
        arguments.out.write_text(json.dumps(rows, ensure_ascii=False, indent=1), "utf-8")


if __name__ == "__main__":
    main()
