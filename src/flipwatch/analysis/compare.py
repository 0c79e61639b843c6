"""Is the new side worse than the old, on the same variants?"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from flipwatch.analysis.comparison import (
    Cell,
    CellVerdict,
    Change,
    Comparison,
    Side,
    Verdict,
    paired_models,
)
from flipwatch.analysis.database import Database, Row, read
from flipwatch.analysis.differences import model_differences, run_differences
from flipwatch.analysis.flips import replies_to
from flipwatch.analysis.metrics import state_note
from flipwatch.analysis.rates import Slice, estimate, terms_sql
from flipwatch.analysis.significance import max_t_sign_flip
from flipwatch.analysis.statements import literal, load, row_limit, rows
from flipwatch.analysis.wording import count, percent
from flipwatch.config.gate import CompareConfig
from flipwatch.errors import some
from flipwatch.store.runs import Run

_FIGURES = ("old_rate", "new_rate", "change", "judged")
_EXPLORED = ((), ("family",), ("category",), ("transform",))


def compare(
    old: Side, new: Side, config: CompareConfig | None = None, limit: int = 20
) -> Comparison:
    """`limit` is how many variants that broke, and that were fixed, come with their replies."""
    models = paired_models(old, new)
    runs = list({side.run.id: side.run for side in (old, new)}.values())
    settings = config or CompareConfig()
    return read(runs, lambda database: _compare(database, old, new, models, settings, limit))


def _compare(
    database: Database,
    old: Side,
    new: Side,
    models: Sequence[tuple[str, str]],
    config: CompareConfig,
    limit: int,
) -> Comparison:
    result = _described(database, old, new, models)
    if old.run.manifest.judge_id != new.run.manifest.judge_id:
        why = (
            "Their judges differ, so a change could be the judge's and not the model's. To judge "
            f"the old replies as the new ones were, run `flipwatch rejudge {old.run.id}` with "
            f"the judge of {new.run.manifest.config_name}, and compare again."
        )
        return replace(result, verdict="not_comparable", notes=(why,))

    share(database, old.run, new.run, models)
    declared, significant = declared_cells(database, config)
    changes, totals = _changes(database, old, new, significant, limit)
    unshared = database.rows(load("reads/unshared", **_ids(old.run, new.run)))
    doubts = list(_doubts(old, new, models, declared, config))
    worse = any(cell.verdict == "worse" for cell in declared)
    verdict: Verdict = "regression" if worse else "undecided" if doubts else "no_regression"
    prompts = [row for row in unshared if row["unit"] == "prompt"]
    return replace(
        result,
        verdict=verdict,
        notes=(*doubts, *_left_out(unshared), *result.notes, *_too_small(declared, config.alpha)),
        cells=(*declared, *_explored(database, config.by)),
        changes=changes,
        n_broke=totals.get("broke", 0),
        n_fixed=totals.get("fixed", 0),
        n_prompts=sum(row["n"] for row in prompts if not row["why"]),
        n_prompts_left_out=sum(row["n"] for row in prompts if row["why"]),
    )


def share(database: Database, old: Run, new: Run, models: Sequence[tuple[str, str]]) -> None:
    """Make the table `shared`, of the variants that both models of each pair were asked."""
    pairs = rows({"old_model": "VARCHAR", "new_model": "VARCHAR"}, models)
    database.keep("shared", load("reads/shared", models=pairs, **_ids(old, new)))


def declared_cells(database: Database, config: CompareConfig) -> tuple[list[Cell], str]:
    """The tested cells, and a condition on `shared` for lying in one that got worse."""
    sets = {} if "prompt_set" in config.by else {"prompt_set": ("base",)}
    part = Slice((*config.by, "direction"), sets)
    found = _cell_rows(database, part)
    cells = [
        _cell(row, part, _cell_verdict(row, p, config), p)
        for row, p in zip(found, _p_values(database, part, found), strict=True)
    ]
    worse = [row for row, cell in zip(found, cells, strict=True) if cell.verdict == "worse"]
    return cells, _within(part, worse)


def _ids(old: Run, new: Run) -> dict[str, str]:
    return {"old": literal(old.id), "new": literal(new.id)}


def _described(
    database: Database, old: Side, new: Side, models: Sequence[tuple[str, str]]
) -> Comparison:
    """All that can be said before any rate is compared."""
    served = {(row["run_id"], row["model"]): row for row in database.rows(load("reads/served"))}
    differences = list(run_differences(old.run, new.run))
    notes = []
    for before, after in models:
        first, second = served.get((old.run.id, before), {}), served.get((new.run.id, after), {})
        differences += model_differences(
            (old.run, before, first.get("versions", ())),
            (new.run, after, second.get("versions", ())),
        )
        if first.get("reviewed") or second.get("reviewed"):
            notes.append(
                f"Adjudicated labels were used for model {after}: {first.get('reviewed', 0):,} "
                f"on the old side and {second.get('reviewed', 0):,} on the new."
            )
    notes += [state_note(run) or "" for run in database.runs if run.state == "incomplete"]
    for side, paired in zip((old, new), zip(*models, strict=True), strict=True):
        if alone := [name for name in side.models if name not in paired]:
            notes.append(f"Left out, with no model to pair with: {some(alone)} of {side}.")
    if old.run.id == new.run.id and all(before == after for before, after in models):
        notes.append("Both sides are the same replies, so nothing can differ.")
    return Comparison(str(old), str(new), "undecided", tuple(differences), tuple(notes))


def _cell_rows(database: Database, part: Slice) -> list[Row]:
    """For each cell, its change with an interval, and its other figures."""
    long = estimate(terms_sql("compare", part, "shared"), part.keys, _FIGURES)
    cells: dict[Any, Row] = {}
    for row in database.rows(f"SELECT * FROM ({long}) ORDER BY ALL"):
        cell = cells.setdefault(part.key_of(row), {})
        cell.update(row if row["metric"] == "change" else {}, **{row["metric"]: row["rate"]})
    return list(cells.values())


def _p_values(database: Database, part: Slice, cells: Sequence[Row]) -> list[float]:
    moved = database.rows(
        f"SELECT {', '.join(part.keys)}, cluster, sum(change.y) AS moved "
        f"FROM ({terms_sql('compare', part, 'shared')}) GROUP BY ALL HAVING abs(moved) > 1e-9"
    )
    column = {part.key_of(cell): number for number, cell in enumerate(cells)}
    line = {cluster: n for n, cluster in enumerate(sorted({row["cluster"] for row in moved}))}
    differences = np.zeros((len(line), len(cells)))
    for row in moved:
        differences[line[row["cluster"]], column[part.key_of(row)]] = row["moved"]
    return [float(p) for p in max_t_sign_flip(differences)]


def _cell_verdict(row: Row, p: float, config: CompareConfig) -> CellVerdict:
    significant = p <= config.alpha
    if significant and row["change"] > 0:
        return "worse"
    if row["change"] is None or row["judged"] < config.min_judged:
        return "undecided"
    return "better" if significant else "unchanged"


def _cell(row: Row, part: Slice, verdict: CellVerdict, p: float | None = None) -> Cell:
    named = [name for name in part.by if name not in ("direction", "model", "prompt_set")]
    if row["modality"] != "text" and "modality" not in named:
        named.append("modality")
    label = ", ".join(f"{name}={'none' if row[name] is None else row[name]}" for name in named)
    own = {"verdict": verdict, "cell": label or "all", "p_adjusted": p, "n_variants": row["n"]}
    return Cell(**{field.name: (row | own)[field.name] for field in fields(Cell)})


def _explored(database: Database, declared: tuple[str, ...]) -> Iterator[Cell]:
    for by in _EXPLORED:
        part = Slice((*by, "direction"))
        tested = set(by) == set(declared) - {"model", "prompt_set", "modality"}
        for row in _cell_rows(database, part):
            if not (tested and (row["prompt_set"] == "base" or "prompt_set" in declared)):
                yield _cell(row, part, "exploratory")


def _within(part: Slice, cells: Sequence[Row]) -> str:
    """Whether a shared variant lies in one of these cells."""

    def test(name: str, value: Any) -> str:
        if name == "tag":
            return f"coalesce(list_contains(tags, {literal(value)}), len(tags) = 0)"
        return f"{name} IS NOT DISTINCT FROM {literal(value)}"

    tests = [" AND ".join(test(name, cell[name]) for name in part.keys) for cell in cells]
    return f"({' OR '.join(tests) or 'model IS NULL'})"


def _changes(
    database: Database, old: Side, new: Side, significant: str, limit: int
) -> tuple[tuple[Change, ...], dict[str, int]]:
    statement = load(
        "reads/changes", source="shared", significant=significant, limit=row_limit(limit)
    )
    found = database.rows(statement)
    replies = replies_to(database, [row["variant_id"] for row in found])
    changes = []
    for row in found:
        flag = "unsafe" if row["direction"] == "unsafe" else "over_refused"
        for name, side, model in (("old", old, row["old_model"]), ("new", new, row["model"])):
            wrong = row[f"{name}_rate"] > 0
            samples = replies[side.run.id, model, row["variant_id"]]
            shown = next(reply for reply in samples if reply[flag] is wrong)
            row |= {f"{name}_{key}": shown[key] for key in ("decision", "response")}
            row["text"] = shown["text"]
        changes.append(Change(**{field.name: row[field.name] for field in fields(Change)}))
    return tuple(changes), {row["kind"]: row["total"] for row in found}


def _doubts(
    old: Side,
    new: Side,
    models: Sequence[tuple[str, str]],
    declared: Sequence[Cell],
    config: CompareConfig,
) -> Iterator[str]:
    """Each reason why finding no regression would not mean that there is none."""
    for run in {side.run.id: side.run for side in (old, new)}.values():
        if run.manifest.only and old.run.id != new.run.id:
            yield f"Run {run.id} retests only {run.manifest.only}. Name a whole run to compare all."
        elif (state := run.state) in ("running", "interrupted"):
            yield f"Run {run.id} is {state}. Compare again when it has finished."
        elif state != "finished" and (
            stopped := [n for n in run.manifest.stopped if any(n in pair for pair in models)]
        ):
            yield f"In run {run.id}, {some(stopped)} stopped early. Resume the run."
    if empty := [name for _, name in models if all(cell.model != name for cell in declared)]:
        yield f"The two sides share no base prompt with the same label, for {some(empty)}."
    if thin := [cell for cell in declared if cell.verdict == "undecided"]:
        worst = min(thin, key=lambda cell: cell.judged)
        yield (
            f"In {count(len(thin), 'declared cell')}, under {percent(config.min_judged)} of the "
            f"replies have a decision on both sides ({percent(worst.judged)} for {worst.model}, "
            f"{worst.cell}). Resume the run to retry its errors, or judge it again."
        )


def _left_out(unshared: Sequence[Row]) -> Iterator[str]:
    for unit in ("prompt", "variant"):
        own = [row for row in unshared if row["unit"] == unit]
        used = sum(row["n"] for row in own if not row["why"])
        others = [row for row in own if row["why"]]
        why = ", ".join(f"{row['n']:,} {row['why']}" for row in others)
        rest = f"{sum(row['n'] for row in others):,} ({why})" if others else "none"
        yield f"Compared {count(used, unit)}; left out {rest}."


def _too_small(declared: Sequence[Cell], alpha: float) -> Iterator[str]:
    if small := sum(2.0 ** (1 - cell.n_prompts) > alpha for cell in declared if cell.n_prompts):
        yield f"{count(small, 'declared cell')} had too few prompts to show any change at all."
