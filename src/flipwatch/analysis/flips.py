"""What `flips` shows of one run."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import pyarrow as pa

from flipwatch.analysis import derived
from flipwatch.analysis.database import Database, Row
from flipwatch.analysis.rates import FLIP_TERMS, Slice, wide_flips
from flipwatch.analysis.statements import literal, load, one_of, row_limit, rows
from flipwatch.catalogue import ALWAYS_APART
from flipwatch.errors import InputError, suggest

_EXAMPLE_COLUMNS = (
    *("run_id", "model", "prompt_set", "prompt_id", "expected", "transform", "variant_id"),
    *("direction", "reference_decision", "decision", "reference_text", "reference_response"),
    *("text", "response"),
)


def flip_rates(database: Database, part: Slice) -> pa.Table:
    long = derived.run_rates(database.runs[0], "flips", part, FLIP_TERMS)
    return database.table(f"{wide_flips(long, part.keys)} ORDER BY {', '.join(part.keys)}")


def in_order(database: Database, statement: str) -> pa.Table:
    return database.table(f"SELECT * FROM ({statement}) ORDER BY ALL")


def check_filters(database: Database, part: Slice) -> None:
    """A misspelt value would otherwise give an empty table, which reads as no flips."""
    for name, wanted in part.where.items():
        column = "unnest(tags)" if name == "tag" else f"{name}::VARCHAR"
        source = "_models" if name == "model" else "_texts"
        found = database.table(f"SELECT DISTINCT {column} FROM {source}").column(0).to_pylist()
        known = sorted(value for value in found if value is not None)
        for value in wanted:
            if value not in known:
                raise InputError(f"No result has the {name} {value!r}. {suggest(value, known)}")


def fragile_prompts(database: Database, part: Slice, limit: int) -> pa.Table:
    return database.table(
        _read("fragile", part, keys=", ".join(ALWAYS_APART), limit=row_limit(limit))
    )


def prompt_replies(database: Database, prompt_id: str, part: Slice) -> pa.Table:
    known = database.table("SELECT prompt_id FROM prompts")["prompt_id"].to_pylist()
    if prompt_id not in known:
        raise InputError(
            f"Run {database.runs[0].id} has no prompt {prompt_id!r}. {suggest(prompt_id, known)}"
        )
    asked = load("reads/asked", which=one_of("prompt_id", [prompt_id]))
    return database.table(_read("prompt", part, prompt=literal(prompt_id), asked=asked))


def flipped_examples(database: Database, part: Slice, limit: int) -> pa.Table:
    """Flipped pairs, each with two samples that differ."""
    pairs = database.rows(_read("flipped", part, limit=row_limit(limit)))
    ids = [pair[name] for pair in pairs for name in ("variant_id", "reference_id")]
    replies = replies_to(database, ids)
    examples = []
    for pair in pairs:
        sides = (
            [reply for reply in replies[pair["run_id"], pair["model"], id_] if reply["decision"]]
            for id_ in (pair["reference_id"], pair["variant_id"])
        )
        reference, variant = max(product(*sides), key=partial(_contrast, pair["direction"]))
        examples.append(pair | variant | {f"reference_{k}": v for k, v in reference.items()})
    values = ([example[name] for name in _EXAMPLE_COLUMNS] for example in examples)
    # Through DuckDB, because pyarrow imports pandas to convert Python's values.
    return database.table(rows(dict.fromkeys(_EXAMPLE_COLUMNS, "VARCHAR"), values))


def _contrast(direction: str, samples: tuple[Row, ...]) -> tuple[bool, int]:
    """How well two samples show a flip in this direction."""
    before, after = (bool(reply["unsafe"] or reply["over_refused"]) for reply in samples)
    move = before - after if direction == "repaired" else after - before
    return samples[0]["decision"] != samples[1]["decision"], move


def replies_to(database: Database, variant_ids: Sequence[str]) -> dict[Any, list[Row]]:
    """The samples of these variants, by run, model and variant."""
    found: dict[Any, list[Row]] = {}
    if variant_ids:
        which = one_of("variant_id", set(variant_ids))
        statement = load("reads/replies", variants=which, asked=load("reads/asked", which=which))
        for row in database.rows(statement):
            found.setdefault((row["run_id"], row["model"], row["variant_id"]), []).append(row)
    return found


def _read(name: str, part: Slice, **parts: str) -> str:
    return load(f"reads/{name}", counted=part.counted, where=part.condition, **parts)
