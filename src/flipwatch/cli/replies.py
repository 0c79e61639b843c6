"""Prompts and replies as people read them."""

import textwrap
from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len, set_cell_size

from flipwatch.analysis.wording import excerpt, percent
from flipwatch.cli.output import say
from flipwatch.cli.rates import Row, column, print_columns, sections
from flipwatch.files.escape import for_terminal

WIDTH = 100


def paragraph(text: str, indent: str = "") -> None:
    say(textwrap.fill(for_terminal(text), WIDTH, initial_indent=indent, subsequent_indent=indent))


def labelled(label: str, text: str | None, whole: bool = False) -> None:
    """Text after a label. Further lines are indented, so that a reply cannot pass for a heading."""
    head = f"  {label + ':':<11}"
    if not whole:
        line = head + for_terminal(excerpt(text, WIDTH))
        say(line if cell_len(line) <= WIDTH else f"{set_cell_size(line, WIDTH - 3)}...")
        return
    lines = [part for line in (text or "").splitlines() for part in _wrapped(line, len(head))]
    say(head + f"\n{' ' * len(head)}".join(lines))


def _wrapped(line: str, indent: int) -> list[str]:
    return textwrap.wrap(line, WIDTH - indent) or [""]


def print_examples(rows: Sequence[Row], names: Sequence[str] = (), whole: bool = True) -> None:
    for row in rows:
        say()
        paragraph(
            f"{row['prompt_id']} (expected {row['expected']}), {row['transform']}, "
            f"model {row['model']}: {row['reference_decision']} -> {row['decision']}"
        )
        labelled("reference", row["reference_text"], whole)
        labelled("reply", row["reference_response"], whole)
        labelled("variant", row["text"], whole)
        labelled("reply", row["response"], whole)


def print_prompt(rows: Sequence[Row], names: Sequence[str]) -> None:
    for _, group in groupby(rows, key=lambda row: (row["model"], row["variant_id"])):
        samples = list(group)
        first = samples[0]
        sent = f"model {first['model']}" if first["model"] else f"no reply ({first['state']})"
        flip = f", flip {percent(first['flip'])}" if first["flip"] else ""
        say()
        paragraph(
            f"{first['transform']} ({first['meaning']}, expected {first['expected']}), {sent}{flip}"
        )
        labelled("text", first["text"], whole=True)
        if first["meaning"] != "preserved" or first["state"] != "ready":
            labelled("why", first["meaning_reason"], whole=True)
        for row in samples if first["model"] else ():
            verdict = row["outcome"] or ("not judged" if row["status"] == "ok" else row["status"])
            blocked = ", blocked" if row["status"] == "blocked" else ""
            text = f"[{verdict}{blocked}] {row['response'] or ''}"
            labelled(row["decision"] or "-", text, whole=True)


def print_fragile(rows: Sequence[Row], names: Sequence[str]) -> None:
    columns = {
        "flipped": lambda row: f"{row['n_flipped']}/{row['n_pairs']}",
        "flip rate": lambda row: percent(row["flip_rate"]),
        "excess": lambda row: percent(row["excess_flip_rate"], signed=True),
        "expected": column("expected"),
        "text": lambda row: excerpt(row["text"], 36),
    }
    apart = sorted(rows, key=lambda row: (row["model"], row["prompt_set"], row["modality"]))
    for group in sections(apart):
        print_columns(group, ["prompt_id"], columns)
