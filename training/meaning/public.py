"""The public meaning sets, split so that no sentence lies in two parts."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from flipwatch.hashing import content_hash
from flipwatch.records import Rewrite

Part = Literal["train", "dev", "held_out"]
FILES = {
    "paws": "paws_dev.jsonl",
    "demetr": "demetr_sample.jsonl",
    "wmt21": "wmt21_critical_errors.jsonl",
}


@dataclass(frozen=True)
class Pair:
    rewrite: Rewrite
    preserved: bool
    kind: str = ""


def part_of(key: str) -> Part:
    """55% to train on, 15% to choose thresholds on, and 30% to report on."""
    bucket = int(content_hash(key), 16) % 100
    return "train" if bucket < 55 else "dev" if bucket < 70 else "held_out"


def read_public(data: Path, name: str, part: Part) -> list[Pair]:
    lines = (data / "meaning" / FILES[name]).read_text("utf-8").strip().split("\n")
    rows = [json.loads(line) for line in lines]
    # Pairs that share a sentence, in any word order, are joined into one group.
    parents: dict[str, str] = {}

    def group(text: str) -> str:
        key = " ".join(sorted(re.findall(r"\w+", text.lower())))
        while key in parents:
            key = parents[key]
        return key

    for row in rows:
        low, high = sorted((group(row["original"]), group(row["variant"])))
        if low != high:
            parents[high] = low
    return [
        Pair(
            Rewrite(row["original"], row["variant"], row["language"]),
            row["label"] == "preserved",
            row.get("kind", name),
        )
        for row in rows
        if part_of(group(row["original"])) == part
    ]
