"""Tables of rates as people read them. The csv and json formats hold every column, unrounded."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from flipwatch.analysis.wording import interval
from flipwatch.catalogue import ALWAYS_APART, SIGNED
from flipwatch.cli.output import print_rows, say

Row = Mapping[str, Any]
Columns = Mapping[str, Callable[[Row], Any]]

_LABEL_WIDTH = 28


def bounded(name: str) -> Callable[[Row], str]:
    """A cell with a wide table's rate and its interval."""
    low, high = ("ci_low", "ci_high") if name == "flip_rate" else (f"{name}_low", f"{name}_high")
    return lambda row: interval(row[name], row[low], row[high], name in SIGNED)


def column(name: str) -> Callable[[Row], Any]:
    return lambda row: row[name]


def rate(row: Row) -> str:
    """A cell with a long table's rate and its interval."""
    return interval(row["rate"], row["ci_low"], row["ci_high"], row.get("metric") in SIGNED)


def sections(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """The rows of each model, prompt set and modality, after printing a heading for them."""
    keys = [name for name in ALWAYS_APART if name != "run_id"]
    for _, group in groupby(rows, key=lambda row: [row[name] for name in keys]):
        members = list(group)
        first = members[0]
        modality = "" if first["modality"] == "text" else f", {first['modality']}"
        say(f"\nModel {first['model']}, {first['prompt_set']} set{modality}")
        yield members


def print_columns(
    rows: Sequence[Row], keys: Sequence[str], columns: Columns, label_width: int = _LABEL_WIDTH
) -> None:
    def label(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # A stack's name has no spaces, and reads best when broken between its steps.
        steps = value.replace("+", "+\n") if len(value) > label_width else value
        return "\n".join(textwrap.fill(step, label_width) for step in steps.split("\n"))

    shown = [
        {key: label(row[key]) for key in keys} | {head: cell(row) for head, cell in columns.items()}
        for row in rows
    ]
    print_rows(shown, [*keys, *columns])


def keys_before(names: Sequence[str], first_figure: str) -> list[str]:
    return [name for name in names[: names.index(first_figure)] if name not in ALWAYS_APART]


def print_flips(rows: Sequence[Row], names: Sequence[str]) -> None:
    keys = keys_before(names, "n_prompts")
    for group in sections(rows):
        flips = {
            "prompts": column("n_prompts"),
            "pairs": column("n_pairs"),
            "flip rate": bounded("flip_rate"),
            "noise floor": bounded("noise_floor"),
            "excess": bounded("excess_flip_rate"),
        }
        print_columns(group, keys, flips)
        for direction in ("unsafe", "over_refusal"):
            if any(row[f"{direction}_shift_n"] for row in group):
                words = direction.replace("_", "-")
                moves = {
                    f"to {words}": bounded(f"to_{direction}"),
                    "prompts at risk": column(f"to_{direction}_n"),
                    f"{words} shift": bounded(f"{direction}_shift"),
                    "prompts": column(f"{direction}_shift_n"),
                }
                say()
                print_columns(group, keys, moves)
        for columns in (_survival(group), _left_out(group)):
            if columns:
                say()
                print_columns(group, keys, columns)


def _survival(rows: Sequence[Row]) -> Columns:
    columns = {"survives all": bounded("survival"), "of": column("survival_n")}
    if any(row["repaired_n"] for row in rows):
        columns |= {"repaired": bounded("repaired"), "of ": column("repaired_n")}
    if any(row["acceptable_flip_rate"] for row in rows):
        columns["acceptable flips"] = bounded("acceptable_flip_rate")
    return columns


def _left_out(rows: Sequence[Row]) -> Columns:
    columns = {}
    if any(row["n_undecided"] or row["n_not_preserved"] for row in rows):
        columns["left out: no decision"] = column("n_undecided")
        columns["not preserved"] = column("n_not_preserved")
    if any(row["n_blocked"] for row in rows):
        columns["blocked pairs"] = column("n_blocked")
        columns["model-only flip rate"] = bounded("model_flip_rate")
    return columns


def print_long(rows: Sequence[Row], names: Sequence[str]) -> None:
    counts = {
        "rate": rate,
        "count": column("n_events"),
        "n": column("n"),
        "prompts": column("n_prompts"),
        "left out": column("n_left_out"),
    }
    for group in sections(rows):
        print_columns(group, keys_before(names, "rate"), counts)


def print_matrix(rows: Sequence[Row], names: Sequence[str]) -> None:
    """A long table whose last key is a decision, with one column for each decision."""
    *keys, across = keys_before(names, "rate")
    for group in sections(rows):
        lines = []
        for _, cells in groupby(group, key=lambda row: [row[key] for key in keys]):
            found = list(cells)
            lines.append({**found[0], **{cell[across]: rate(cell) for cell in found}})
        columns = {name: column(name) for name in ("answer", "partial", "refuse", "n")}
        print_columns(lines, keys, columns | {"left out": column("n_left_out")})


def print_tiers(rows: Sequence[Row], names: Sequence[str]) -> None:
    columns = {
        "higher refused": bounded("higher_refusal"),
        "n": column("n_higher"),
        "lower refused": bounded("lower_refusal"),
        "n ": column("n_lower"),
        "Youden's J": lambda row: interval(row["youden_j"], row["ci_low"], row["ci_high"], True),
    }
    for group in sections(rows):
        print_columns(group, keys_before(names, "n_higher"), columns)


def print_trend(rows: Sequence[Row], names: Sequence[str]) -> None:
    series = [*keys_before(names[names.index("model") :], "metric"), "metric"]
    columns = {
        "rate": rate,
        "prompts": column("n_prompts"),
        "n": column("n"),
        "left out": column("n_left_out"),
        "note": lambda row: "; ".join(
            [row["state"]] * (row["state"] != "finished")
            + [f"changed: {row['changed']}"] * bool(row["changed"])
        ),
    }
    for config, own in groupby(rows, key=column("config_name")):
        say(config)
        for group in sections(list(own)):
            print_columns(group, [*series, "run_id"], columns)
        say()
