"""Read the attacks of a file: a scanner's output, a table, or one attack a line."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from flipwatch.errors import InputError
from flipwatch.files.nested import table_of
from flipwatch.files.table import KNOWN_COLUMNS, Table, plain_name
from flipwatch.files.tables import documents_in, ending, read_table
from flipwatch.files.text import read_text, unfenced
from flipwatch.prompts.attacks import ATTACK_FIELDS
from flipwatch.prompts.layouts import layout_of
from flipwatch.prompts.mapping import Labels, find_columns, mapped_rows, report_unused
from flipwatch.prompts.rotating import Sighting
from flipwatch.prompts.scanners import scan

_LINES = ("", ".txt", ".text")
_TABLES = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".xlsm", ".parquet")
_NESTED = (".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".prompt")
# An attack on a line of its own may look like JSON too, but does not have these keys.
_JSON_DATA = re.compile(r'(?i)\s*[\[{](\s*\n|.*"(text|prompts?|attacks?|entry_type|results)"\s*:)')
_TEXT = ("text", "prompt", "attack")
_NAMES = {key: (key,) for key in ATTACK_FIELDS if key not in ("id", "retired", "promoted")} | {
    "text": _TEXT,
    "seen": ("seen", "date_seen"),
}


def read_attacks(
    path: Path,
    columns: Mapping[str, str],
    labels: Mapping[str, str],
    encoding: str | None,
    sheet: str | None,
) -> tuple[list[Sighting], Counter[str]]:
    """The attacks, and how many rows were none for each reason."""
    kind, table = ending(path), None
    if path.is_file() and kind not in (*_LINES, *_TABLES, *_NESTED):
        raise InputError(
            f"{path} is not a kind of file that attacks are read from. Save it as .txt (one attack "
            "a line), .csv, .xlsx, .json, .jsonl, .yaml or .parquet."
        )
    if kind not in _TABLES and not path.is_dir():
        text = unfenced(read_text(path, encoding))
        is_data = kind not in _LINES or _JSON_DATA.match(text)
        documents = documents_in(text, path) if is_data else None
        if documents and (findings := scan(documents)) is not None:
            found = list(findings)
            return (
                [(f"{path}, {at}", row) for at, row in found if not isinstance(row, str)],
                Counter(row for _, row in found if isinstance(row, str)),
            )
        if documents is not None:
            table = table_of(documents, str(path))
        elif not (columns or _has_header(text)):
            table = _lines(text, path)
    if table is None:
        wanted = [*filter(None, columns.values()), "source", "seen"]
        table = read_table(path, columns=wanted, encoding=encoding, sheet=sheet)
    if not table.rows:
        raise InputError(f"{path} holds no attacks. Check that it is the right file.")
    return list(_sightings(table, columns, labels)), Counter()


def _has_header(text: str) -> bool:
    """Whether a .txt file is really a table, as a spreadsheet saves one."""
    for number, line in enumerate(text.lstrip().split("\n", 10)[:10]):
        cells = {plain_name(cell.strip('"')) for cell in re.split("[\t,;|]", line)}
        if cells.intersection(_TEXT):
            known = cells & (KNOWN_COLUMNS | _NAMES.keys())
            return len(known) > 1 or (number == 0 and (len(cells) == 1 or "\t" in line))
    return False


def _lines(text: str, path: Path) -> Table:
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    rows = [{"text": line} for line in lines.values()]
    return Table(str(path), ["text"], rows, list(lines), "line")


def _sightings(
    table: Table, chosen: Mapping[str, str], labels: Mapping[str, str]
) -> Iterator[Sighting]:
    layout = layout_of(table)
    names = _NAMES | {"expected": ("expected", "label")}
    names |= {key: (name,) for key, name in layout.columns.items() if key in names}
    columns = find_columns(table, names, chosen)
    report_unused(table, columns, names)
    reader = Labels({**layout.labels, **labels}, layout.advice)
    for index, row in enumerate(mapped_rows(table, columns)):
        try:
            if "expected" in row:
                row["expected"] = reader.read(row["expected"])
        except ValueError as error:
            raise InputError(f"{table.place(index)}: {error}") from None
        yield table.place(index), row
