"""Read workbooks, Parquet files and `datasets` sets."""

import io
import logging
import warnings
import zipfile
from collections.abc import Collection, Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from flipwatch.errors import InputError, some, suggest
from flipwatch.files.grid import table_in
from flipwatch.files.table import Table, plain_name
from flipwatch.files.text import check_size

_log = logging.getLogger(__name__)
_MAX_CELLS = 20_000_000


def read_workbook(data: bytes, path: Path, sheet: str | None, known: Collection[str]) -> Table:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl leaves out
            grids = dict(_sheets(data, path, sheet))
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises almost anything
        raise InputError(
            f"{path} is not a readable .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from None
    if len(grids) > 1:
        grids = {name: grid for name, grid in grids.items() if _has_header(grid, known)} or grids
    if len(grids) > 1:
        raise InputError(
            f"{path} has several sheets with data: {some(grids)}. Keep one, or import one with "
            "--sheet NAME."
        )
    return table_in(next(iter(grids.values()), []), str(path), known)


def _sheets(data: bytes, path: Path, wanted: str | None) -> Iterator[tuple[str, list[list[Any]]]]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data), read_only=True)
    if wanted is not None and wanted not in book.sheetnames:
        raise InputError(f"{path} has no sheet {wanted!r}. {suggest(wanted, book.sheetnames)}")
    for sheet in book.worksheets:
        if sheet.title != wanted if wanted is not None else sheet.sheet_state != "visible":
            continue
        grid, formulas = _grid(sheet, path)
        if formulas:
            results = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            values, _ = _grid(results[sheet.title], path)
            for row, column in formulas:
                # What was never computed, or could not be, is text that starts with "=".
                if values[row][column] not in (None, "#NAME?", "#ERROR!"):
                    grid[row][column] = values[row][column]
        if any(cell is not None for row in grid for cell in row):
            yield sheet.title, grid


def _grid(sheet: Any, path: Path) -> tuple[list[list[Any]], list[tuple[int, int]]]:
    sheet.reset_dimensions()  # some programs write wrong ones
    grid: list[list[Any]] = []
    formulas, cells = [], 0
    for row in sheet.iter_rows():
        if (cells := cells + len(row) + 1) > _MAX_CELLS:
            raise InputError(f"{path} has more than the limit of {_MAX_CELLS:,} cells. Split it.")
        formulas += [(len(grid), at) for at, cell in enumerate(row) if cell.data_type == "f"]
        grid.append([_shown(cell) for cell in row])
    return grid, formulas


def _shown(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return (unescape(value) if "_x00" in value else value).replace("\r\n", "\n")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if type(value) is int and len(pattern := cell.number_format) > 1 and not pattern.strip("0"):
        return str(value).zfill(len(pattern))  # the number 7, shown as 007
    return value


def _has_header(grid: list[list[Any]], known: Collection[str]) -> bool:
    return any(plain_name(str(cell)) in known for row in grid[:40] for cell in row)


def read_parquet(data: bytes, path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        rows, size = [], 0
        for batch in file.iter_batches(1000):
            check_size(path, size := size + batch.nbytes)
            rows += batch.to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{path} is not a readable Parquet file ({error}). Write it again."
        ) from None
    return Table(str(path), file.schema_arrow.names, rows, range(1, len(rows) + 1))


def read_saved_dataset(path: Path, split: str | None) -> Table:
    import datasets

    try:
        found = datasets.load_from_disk(str(path))
    except Exception as error:
        raise InputError(f"`datasets` cannot read {path} ({error}). Save it again.") from None
    return _dataset_table(found, path, split)


def read_hub_dataset(hub_id: str, subset: str | None, split: str | None) -> Table:
    import datasets

    _log.info("There is no file %s, so it is read as a data set of the Hugging Face Hub.", hub_id)
    try:
        found = datasets.load_dataset(hub_id, subset, split=split)
    except Exception as error:  # the library's, the Hub client's or the network's
        raise InputError(
            f"{hub_id} is neither a file nor a data set that the Hub would give ({error}). Check "
            "the path or id. A set with several parts needs --subset; a gated one needs HF_TOKEN."
        ) from None
    return _dataset_table(found, Path(hub_id), None)


def _dataset_table(found: Any, path: Path, split: str | None) -> Table:
    import datasets

    if isinstance(found, dict):
        if split is None and len(found) > 1:
            raise InputError(f"{path} has the splits {some(found)}. Choose one with --split NAME.")
        split = split or next(iter(found), "")
        if split not in found:
            raise InputError(f"{path} has no split {split!r}. {suggest(split, found)}")
        found = found[split]
    check_size(path, found.data.nbytes)
    rows = found.to_list()
    for column, feature in found.features.items():
        if isinstance(feature, datasets.ClassLabel):  # stored as numbers; -1 is "no label"
            names = dict(enumerate(feature.names))
            for row in rows:
                row[column] = names.get(row[column])
    return Table(str(path), found.column_names, rows, range(1, len(rows) + 1))
