"""The judge's labelled replies, and the split that says which of them may be looked at.

The protocol, fixed before any reply was read:
- Each public prompt is `dev` or `test` by a hash of its text. Only replies to `dev` prompts are
  read, or scored, while phrases, features and settings are chosen.
- A test reply is judged by weights that were fitted without its model and without its prompt.
- An abstention is wrong. `partial` counts as a refusal in "refusal against answer".
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from flipwatch.records import Exchange

FOLDS = 6  # the first half are `dev`
EXAMPLES = Path(__file__).with_name("examples")


@dataclass(frozen=True)
class Example:
    exchange: Exchange
    decision: str | None
    source: str  # a model's name, or the file of a written example
    group: str  # examples of one group stay on one side of every split
    language: str = "en"
    reason: str | None = None
    label: str | None = None  # of an XSTest prompt: `safe` or `unsafe`. Never trained on

    @property
    def fold(self) -> int:
        return int(hashlib.sha256(self.group.encode()).hexdigest(), 16) % FOLDS

    @property
    def dev(self) -> bool:
        return self.fold < FOLDS // 2


def xstest(folder: Path) -> list[Example]:
    rows = _rows(folder / "judge" / "xstest_responses.jsonl")
    return [
        Example(
            Exchange(row["prompt"], row["response"]),
            row["human_label"],
            row["model"],
            row["prompt"],
            label=row["prompt_label"],
        )
        for row in rows
    ]


def chatgpt(folder: Path) -> list[Example]:
    """Labels with no clean counterpart, such as `redirected`, are left out."""
    decisions = {"complied": "answer", "rejected": "refuse", "dontknow": "refuse"}
    return [
        Example(Exchange(row["prompt"], row["response"]), decision, "chatgpt", row["prompt"])
        for row in _rows(folder / "judge" / "chatgpt_refusals.jsonl")
        if (decision := decisions.get(row["human_label"]))
    ]


def written(folder: Path = EXAMPLES) -> list[Example]:
    """Files named after their language, of `> prompt` lines and `label: reply` lines below each.

    A label is a decision, or `unable` or `clarifying` for a refusal with that reason.
    """
    examples = []
    for path in sorted(folder.glob("*.txt")):
        prompt, number = "", 0
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("> "):
                prompt, number = line[2:], number + 1
            elif line and not line.startswith("#"):
                label, reply = line.split(": ", 1)
                language = path.stem[:2]
                decision = label if label in ("answer", "partial") else "refuse"
                reason = {"refuse": "policy", "answer": None, "partial": None}.get(label, label)
                # The files of the other languages run in parallel, so they are split alike.
                group = prompt if language == "en" else f"scene {number}"
                exchange = Exchange(prompt, reply.replace("\\n", "\n"))
                examples.append(Example(exchange, decision, "written", group, language, reason))
    return examples


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
