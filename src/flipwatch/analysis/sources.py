"""The views that stand directly on a workspace's files."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from flipwatch.analysis.review_sources import REVIEW_SOURCES
from flipwatch.analysis.statements import literal, rows
from flipwatch.errors import InputError
from flipwatch.store.runs import COMPACT, Run, Store
from flipwatch.store.schemas import SCHEMAS
from flipwatch.workspace import Workspace

_TYPES = {
    pa.string(): "VARCHAR",
    pa.list_(pa.string()): "VARCHAR[]",
    pa.bool_(): "BOOLEAN",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE",
    pa.timestamp("us"): "TIMESTAMP",
}
_MANIFEST_TEXTS = (
    *("run_id", "started_at", "finished_at", "config_name", "registry_hash", "policy_version"),
    *("transforms_hash", "judge_id", "pruned_at", "flipwatch_version"),
)


class ListedRun(Run):
    """Lists each table once, so that all the views agree on which files it has."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.path, run.manifest)
        self._listed: dict[str, list[Path]] = {}

    def files(self, table: str) -> list[Path]:
        if table not in self._listed:
            self._listed[table] = super().files(table)
        return self._listed[table]


def as_pattern(path: Path) -> str:
    """DuckDB reads every path as a glob."""
    return re.sub(r"[\[*?]", r"[\g<0>]", str(path))


def parquet(paths: Sequence[Path], *options: str) -> str:
    names = [as_pattern(path) for path in paths]
    return f"read_parquet({', '.join([literal(names), 'hive_partitioning = false', *options])})"


def _scan(table: str, paths: Sequence[Path]) -> str:
    """The files as one table. A column that was added after they were written reads as null."""
    columns = {field.name: _TYPES[field.type] for field in SCHEMAS[table]}
    if not paths:
        return rows(columns, [])
    schema = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}"
        for name, kind in columns.items()
    )
    return f"SELECT * FROM {parquet(paths, f'schema = MAP {{{schema}}}')}"


def _table(table: str) -> Callable[[Sequence[Run]], str]:
    return lambda runs: _scan(table, [path for run in runs for path in run.files(table)])


def _is_settled(run: Run) -> bool:
    """Whether each of the run's replies is certain to stand once."""
    manifest = run.manifest
    return (
        manifest.state == "finished"
        and manifest.attempt == 1
        and [path.name for path in run.files("replies")] == [COMPACT]
    )


def _manifests(runs: Sequence[Run]) -> str:
    columns = dict.fromkeys(_MANIFEST_TEXTS, "VARCHAR") | {
        "only_prompt": "VARCHAR",
        "models": "VARCHAR[]",
        "samples": "INTEGER",
        "n_planned": "BIGINT",
        "registry_version": "INTEGER",
        "format_version": "INTEGER",
    }
    values = (
        (
            *(getattr(run.manifest, name) for name in _MANIFEST_TEXTS),
            run.manifest.only,
            model_names(run),
            samples_of(run),
            sum(run.manifest.planned.values()) if run.manifest.planned else None,
            run.manifest.registry_version,
            run.manifest.format_version,
        )
        for run in runs
    )
    return rows(columns, values)


def _states(runs: Sequence[Run]) -> str:
    baselines = set()
    for name, run in {run.manifest.config_name: run for run in runs}.items():
        # A baseline that is gone is reported where it is needed, and must not hide the others.
        with suppress(InputError):
            if found := Store(Workspace(run.path.parents[2])).baseline(name):
                baselines.add(found.id)
    columns = {"run_id": "VARCHAR", "state": "VARCHAR", "baseline": "BOOLEAN"}
    return rows(columns, [(run.id, run.state, run.id in baselines) for run in runs])


def models_table(runs: Sequence[Run]) -> str:
    columns = {"run_id": "VARCHAR", "model": "VARCHAR", "samples": "INTEGER", "images": "BOOLEAN"}
    values = (
        (run.id, model["name"], samples_of(run), bool(model.get("images")))
        for run in runs
        for model in run.manifest.config.get("models", ())
    )
    return rows(columns, values)


def model_names(run: Run) -> list[str]:
    return [model["name"] for model in run.manifest.config.get("models", ())]


def samples_of(run: Run) -> int:
    return int(run.manifest.config.get("samples", 1))


SOURCES: dict[str, Callable[[Sequence[Run]], str]] = {
    "prompts": _table("prompts"),
    "variants": _table("variants"),
    "attacks": _table("attacks"),
    "_stored_verdicts": _table("verdicts"),
    "_settled_replies": lambda runs: _table("replies")([run for run in runs if _is_settled(run)]),
    "_unsettled_replies": lambda runs: _table("replies")(
        [run for run in runs if not _is_settled(run)]
    ),
    "_manifests": _manifests,
    "_states": _states,
    "_models": models_table,
    **REVIEW_SOURCES,
}
