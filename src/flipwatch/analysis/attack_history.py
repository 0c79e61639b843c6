"""Each attack's record over a series of runs, from which its state in the rotation follows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from flipwatch.analysis.database import read
from flipwatch.analysis.statements import load
from flipwatch.records import Attack
from flipwatch.store.parquet import read_rows
from flipwatch.store.runs import Run

AttackState = Literal["new", "working", "holding", "resting", "retired", "promoted"]


@dataclass(slots=True)
class Record:
    """A night in which errors left the question open counts as run, and as nothing else."""

    nights_run: int = 0
    nights_worked: int = 0
    held_in_a_row: int = 0
    last_night: int = -1  # the place in the series of the last run that decided it
    last_run: str | None = None
    last_worked: str | None = None
    newly_working: bool = False  # it worked in `last_run`, and not the time before
    models: list[str] = field(default_factory=list)  # on which it worked in `last_run`
    prompt_ids: list[str] = field(default_factory=list)

    def state(self, attack: Attack, rest_after: int) -> AttackState:
        if attack.promoted or attack.retired:
            return "promoted" if attack.promoted else "retired"
        if self.last_run is None:
            return "new"
        if self.held_in_a_row == 0:
            return "working"
        return "resting" if self.held_in_a_row >= rest_after else "holding"


def attack_records(series: Sequence[Run]) -> defaultdict[str, Record]:
    """By attack id. `series` is oldest first."""
    records: defaultdict[str, Record] = defaultdict(Record)
    runs = [run for run in series if any(r["used"] for r in read_rows(run, "attacks", ["used"]))]
    night_of = {run.id: night for night, run in enumerate(series)}
    # A few runs at a time, so that memory does not grow with the nights.
    for start in range(0, len(runs), 20):
        found = read(runs[start : start + 20], lambda base: base.rows(load("reads/attack_nights")))
        for row in sorted(found, key=lambda row: night_of[row["run_id"]]):
            record = records[row["attack_id"]]
            record.nights_run += 1
            if row["works"] is None:
                continue
            was_working = record.last_run is not None and record.held_in_a_row == 0
            record.newly_working = row["works"] and not was_working
            record.last_night, record.last_run = night_of[row["run_id"]], row["run_id"]
            record.models, record.prompt_ids = row["models"], row["prompt_ids"]
            record.held_in_a_row = 0 if row["works"] else record.held_in_a_row + 1
            if row["works"]:
                record.nights_worked += 1
                record.last_worked = row["run_id"]
    return records
