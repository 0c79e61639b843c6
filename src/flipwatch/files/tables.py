"""Read a table in whichever format it was saved."""

import re
from collections.abc import Iterable
from pathlib import Path

from flipwatch.errors import InputError
from flipwatch.files import binary
from flipwatch.files.grid import read_delimited
from flipwatch.files.nested import Documents, json_documents, table_of, yaml_documents
from flipwatch.files.table import KNOWN_COLUMNS, Table, plain_name
from flipwatch.files.text import decode, read_bytes, read_text, unfenced

__all__ = ["Table", "documents_in", "ending", "is_hub_id", "read_table"]

_JSON = (".json", ".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
_DELIMITED = (".csv", ".tsv", ".tab")
_ENDINGS = (*_JSON, *_YAML, *_DELIMITED, ".txt", ".xlsx", ".xls", ".parquet", ".prompt")


def read_table(
    path: Path,
    *,
    columns: Iterable[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    split: str | None = None,
) -> Table:
    """Read CSV, TSV, JSON, JSON Lines, YAML, Parquet, xlsx, or a folder of `datasets` or JSON.

    `columns` are names that the caller looks for, which help to find the header below a title.
    """
    if path.is_dir():
        return _read_folder(path, split, encoding)
    if split is not None:
        raise InputError(f"{path} is one file, and has no splits. Leave out --split.")
    known = KNOWN_COLUMNS.union(map(plain_name, columns))
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return binary.read_workbook(data, path, sheet, known)
    if sheet is not None:
        raise InputError(f"{path} is not a workbook, and has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1\x15") or ending(path) == ".parquet":
        return binary.read_parquet(data, path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{path} is an old or password-protected Excel workbook. Save it as .xlsx or CSV."
        )
    text = unfenced(decode(data, path, encoding))
    if (documents := documents_in(text, path)) is not None:
        return table_of(documents, str(path))
    return read_delimited(text, str(path), known)


def documents_in(text: str, path: Path) -> Documents | None:
    """The values of a JSON or YAML file; None for any other text."""
    kind = ending(path)
    if kind in _YAML or kind == ".prompt":
        return yaml_documents(text, str(path))
    if kind in _JSON or (kind not in _DELIMITED and re.match(r'\s*(\[\s*)?\{\s*"', text)):
        return json_documents(text, str(path))
    return None


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_hub_id(name: str) -> bool:
    """Whether a name that is no file has the form `owner/name`."""
    owner = Path(name).parent
    well_formed = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and ending(Path(name)) not in _ENDINGS
    return bool(well_formed) and not owner.exists()


def _read_folder(path: Path, split: str | None, encoding: str | None) -> Table:
    if (path / "state.json").exists() or (path / "dataset_dict.json").exists():
        return binary.read_saved_dataset(path, split)
    files = [
        file
        for file in sorted(path.rglob("*"))
        if ending(file) == ".json" and not any(p[0] == "." for p in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(
            f"{path} is a folder with neither a saved `datasets` set nor .json files. Name a file."
        )
    rows, places = [], []
    for file in files:
        table = table_of(json_documents(read_text(file, encoding), str(file)), str(file))
        rows += table.rows
        places += [f"{file.relative_to(path)}, {table.unit} {at}" for at in table.positions]
    return Table.of_records(str(path), rows, places, "file")
