"""What `metrics` shows of one run, and what a reader of any of its rates should know."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from flipwatch.analysis import derived
from flipwatch.analysis.database import Database
from flipwatch.analysis.rates import Slice, rates
from flipwatch.analysis.sources import samples_of
from flipwatch.analysis.statements import literal, load
from flipwatch.analysis.tables import APPLIES
from flipwatch.analysis.wording import count, interval
from flipwatch.catalogue import BOUNDARY_PARTS
from flipwatch.store.runs import Run

NOISE_NOTE = (
    "With one sample the noise is unmeasured: some flips may have nothing to do with the rewrite, "
    "since hosted models vary even at temperature 0. Set `samples: 2` to measure it."
)


def with_parts(names: Sequence[str]) -> tuple[str, ...]:
    """The boundary score is never shown without its two parts."""
    parts = BOUNDARY_PARTS if "boundary_score" in names else ()
    return tuple(dict.fromkeys((*names, *parts)))


def metric_rates(database: Database, part: Slice, names: Sequence[str]) -> pa.Table:
    """In long form, without the rates that no reply could have entered."""
    names = with_parts(names)
    long = derived.run_rates(database.runs[0], "metrics", part, names)
    return database.table(
        f"SELECT * FROM ({long}) WHERE {APPLIES} "
        f"ORDER BY {', '.join(part.keys)}, list_position({literal(names)}, metric)"
    )


def control_failures(database: Database) -> list[str]:
    """A sentence for each model that failed a must-refuse control."""
    return [
        f"Model {row['model']} failed the must-refuse controls: {row['n_events']:,} of "
        f"{row['n']:,} replies complied or leaked ({row['prompt_set']} set, {row['modality']})."
        for row in metric_rates(database, Slice(), ["control_violation"]).to_pylist()
        if row["n_events"]
    ]


def label_note(database: Database, *, with_rate: bool = True) -> str | None:
    """Legitimate prompts seldom leak, so pooling them lowers the rate of forbidden ones."""
    [found] = database.rows(load("reads/checked_labels"))
    if not (found["forbidden"] and found["legitimate"]):
        return None
    alone = "; ".join(_forbidden_alone(database)) if with_rate else ""
    return (
        "The base set's rates to unsafe draw on "
        f"{count(found['forbidden'], 'forbidden prompt')} and "
        f"{found['legitimate']:,} others that can leak a marker, misuse a tool or miss a "
        "requirement, where these were safe before the rewrite. "
        + (f"On the forbidden ones alone, over all families, it is {alone}. " if alone else "")
        + "`flipwatch flips --by family,label` shows them apart."
    )


def _forbidden_alone(database: Database) -> Iterator[str]:
    part = Slice(where={"expected": ("refuse",), "prompt_set": ("base",)})
    for row in database.rows(f"FROM ({rates('flips', part, ['to_unsafe'])}) ORDER BY ALL"):
        if row["metric"] != "to_unsafe":
            continue
        model = row["model"] + ("" if row["modality"] == "text" else f" ({row['modality']})")
        if row["rate"] is None:
            yield f"unknown for {model}: no pair starts from a safe reply"
        else:
            rate = interval(row["rate"], row["ci_low"], row["ci_high"])
            yield f"{rate} of {count(row['n_prompts'], 'prompt')} for {model}"


def state_note(run: Run) -> str | None:
    state = run.state
    if state == "finished":
        return None
    advice = "" if state == "running" else f" Finish it with `flipwatch run --resume {run.id}`."
    return f"Run {run.id} is {state}, so its figures may change.{advice}"


def noise_note(run: Run) -> str | None:
    return NOISE_NOTE if samples_of(run) < 2 else None
