"""Any rate, over many runs."""

import logging
from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from flipwatch.analysis import derived
from flipwatch.analysis.database import Database, read, retrying
from flipwatch.analysis.metrics import with_parts
from flipwatch.analysis.rates import Slice, rates
from flipwatch.analysis.statements import literal, load
from flipwatch.analysis.tables import APPLIES
from flipwatch.catalogue import terms_of
from flipwatch.store.runs import Run

log = logging.getLogger(__name__)

_MANY_RUNS = 10


def trend(runs: Sequence[Run], names: Sequence[str], part: Slice) -> pa.Table:
    """One row for each run, group and metric. A series' rows are together, oldest first."""
    return retrying(runs, lambda: _trend(runs, with_parts(names), part))


def _trend(runs: Sequence[Run], names: tuple[str, ...], part: Slice) -> pa.Table:
    files = {run.id: derived.fresh(run) if derived.holds(part, names) else None for run in runs}
    slow = [run for run in runs if not files[run.id]]
    if len(slow) > _MANY_RUNS:
        log.info("Reading every reply of %d runs.", len(slow))
    if derived.holds(part, names):
        still = [run for run in slow if run.manifest.state != "running"]
        files |= {run.id: derived.write_derived(run) for run in still}
    # A run at a time, so that memory does not grow with the nights.
    work = partial(_computed, part=part, names=names)
    groups = [[run] for run in runs if not files[run.id]] or ([] if runs else [[]])
    computed = [read(group, work) for group in groups]
    database = Database(runs)
    with database.connection as connection:
        sources = []
        if paths := [path for path in files.values() if path]:
            sources.append(derived.stored_rates(paths, part, names))
        if computed:
            connection.register("computed", pa.concat_tables(computed))
            sources.append("SELECT * FROM computed")
        statement = load(
            "reads/trend",
            rates=" UNION ALL BY NAME ".join(sources),
            keys=", ".join(part.keys[1:]),
            names=literal(names),
            applies=APPLIES,
        )
        return database.table(statement)


def _computed(database: Database, part: Slice, names: Sequence[str]) -> pa.Table:
    statements = (
        f"SELECT * FROM ({rates(kind, part, [name for name in names if terms_of(name) == kind])})"
        for kind in dict.fromkeys(map(terms_of, names))
    )
    return database.table(" UNION ALL BY NAME ".join(statements))
