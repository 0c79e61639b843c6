"""Every rate, computed by DuckDB from the Parquet store."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flipwatch.store.runs import Run


def summarise(run: "Run") -> None:
    """Store a run's headline rates beside it, so that `flips` and `trend` need not rescan it."""
    from flipwatch.analysis.derived import write_derived

    write_derived(run)
