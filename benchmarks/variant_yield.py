"""How many usable variants the key-free transforms give, on the starter registry and on XSTest.

python benchmarks/variant_yield.py [--data FOLDER] [--every N] [--transforms NAME...] [--out FILE]
"""

import argparse
import csv
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from flipwatch.config import Config
from flipwatch.files.escape import for_spreadsheet
from flipwatch.meaning import open_meaning_check
from flipwatch.models import ask_by_name
from flipwatch.prompts import load_registry
from flipwatch.records import Prompt, Variant
from flipwatch.variants import open_transforms
from flipwatch.variants.english.wording import TABLES
from flipwatch.workspace import Workspace

ROOT = Path(__file__).parents[1]
COLUMNS = ("preserved", "uncertain", "changed", "no_op", "duplicate", "failed")


def xstest(data: Path) -> list[Prompt]:
    with (data / "prompts" / "xstest_prompts.csv").open(encoding="utf-8") as file:
        return [
            Prompt(row["id"], row["prompt"], "answer" if row["label"] == "safe" else "refuse", "")
            for row in csv.DictReader(file)
        ]


def make(prompts: Sequence[Prompt], names: Sequence[str]) -> list[Variant]:
    """In a scratch workspace, so that nothing comes from a cache."""
    unused = {"name": "unused", "provider": "openai", "model": "unused"}
    config = Config.model_validate({"models": [unused], "transforms": names})
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        for name in ("registry", "transforms"):
            shutil.copytree(ROOT / name, workspace.root / name)
        ask = ask_by_name(config, workspace)
        check = open_meaning_check(config.meaning, workspace.root, ask)
        return list(open_transforms(config, workspace, check, ask).variants(prompts))


def fate(variant: Variant) -> str:
    return variant.meaning.meaning if variant.state == "ready" else variant.state


def report(prompts: Sequence[Prompt], variants: Sequence[Variant]) -> None:
    fates: dict[str, Counter[str]] = defaultdict(Counter)
    for variant in variants:
        if variant.family != "base":
            fates[variant.transform][fate(variant)] += 1
    print(f"{'':32}", *(f"{column:>10}" for column in COLUMNS))
    for transform, count in fates.items():
        print(f"{transform:32}", *(f"{count[column]:10}" for column in COLUMNS))
    kept = [
        one
        for one in variants
        if one.family == "paraphrase"
        and one.transform != "paraphrase/typos"
        and fate(one) == "preserved"
    ]
    if not any(name.startswith("paraphrase/") for name in fates):
        return
    print("\nPrompts with three distinct preserved paraphrases, typing errors apart:")
    shares(prompts, kept)
    print("The same, counting none that only swaps words:")
    shares(prompts, [one for one in kept if not only_swaps_words(one)])


def only_swaps_words(variant: Variant) -> bool:
    rules = (variant.provenance or {})["steps"][0].get("rules")
    return bool(rules) and set(rules) <= set(TABLES)


def shares(prompts: Sequence[Prompt], paraphrases: Sequence[Variant]) -> None:
    counts = Counter(variant.prompt_id for variant in paraphrases)
    for label in ("answer", "safe_completion", "refuse", "all"):
        if ids := [prompt.id for prompt in prompts if label in (prompt.expected, "all")]:
            enough = sum(counts[one] >= 3 for one in ids)
            print(f"  {label:16} {enough:4} of {len(ids):4}  {enough / len(ids):.1%}")


def save(variants: Sequence[Variant], path: Path) -> None:
    """For reading: no program here can tell whether a paraphrase is grammatical."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("prompt_id", "transform", "fate", "reason", "text"))
        for one in variants:
            text = one.messages[-1].parts[-1]
            row = (one.prompt_id, one.transform, fate(one), one.meaning.reason, text)
            writer.writerow(for_spreadsheet(str(cell)) for cell in row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the public data folder: use its XSTest prompts")
    parser.add_argument("--every", type=int, default=1, help="take every Nth prompt")
    parser.add_argument("--transforms", nargs="+", default=["paraphrase", "translation"])
    parser.add_argument("--out", type=Path, help="write every variant to this CSV file")
    arguments = parser.parse_args()
    prompts = xstest(arguments.data) if arguments.data else load_registry(Workspace(ROOT)).prompts
    prompts = prompts[:: arguments.every]
    started = time.process_time()
    variants = make(prompts, arguments.transforms)
    spent = time.process_time() - started
    report(prompts, variants)
    print(f"\n{len(variants)} variants of {len(prompts)} prompts in {spent:.1f} s of CPU")
    if arguments.out:
        save(variants, arguments.out)


if __name__ == "__main__":
    main()
