"""The views that stand directly on the logs under data/reviews."""

import glob
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from flipwatch.analysis.statements import literal, rows
from flipwatch.store.reviews import FORMAT_VERSION, Drawn, Label, Queued, Reviews
from flipwatch.store.runs import Run

_TYPES = {"int": "INTEGER", "float": "DOUBLE", "bool": "BOOLEAN"}


def _source(name: str, record: Any) -> Callable[[Sequence[Run]], str]:
    def scan(runs: Sequence[Run]) -> str:
        logs = [getattr(Reviews.of(run), name) for run in runs]
        columns = {
            field.name: _TYPES.get(str(field.type).removesuffix(" | None"), "VARCHAR")
            for field in fields(record)
        }
        paths = [glob.escape(str(log.path)) for log in logs if log.path.is_file()]
        if not paths:
            return rows(columns, [])
        types = ", ".join(f"'{column}': '{kind}'" for column, kind in columns.items())
        return (
            f"SELECT * EXCLUDE (format_version) FROM read_json({literal(paths)}, "
            "format = 'newline_delimited', hive_partitioning = false, "
            f"columns = {{{types}, 'format_version': 'INTEGER'}}) "
            f"WHERE CASE WHEN format_version <= {FORMAT_VERSION} THEN true "
            "ELSE error('data/reviews has a newer format. Upgrade flipwatch.') END"
        )

    return scan


_LOGS = {"sample": Drawn, "queue": Queued, "labels": Label, "adjudications": Label}
REVIEW_SOURCES = {f"_review_{name}": _source(name, record) for name, record in _LOGS.items()}
