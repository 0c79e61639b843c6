"""Rows read from a user's file, which remember where they stood."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flipwatch.errors import InputError

# Names that mark a row as the header, and an object as a record rather than a wrapper.
TEXT_COLUMNS = frozenset(
    {"text", "prompt", "prompt_text", "prompts_final", "goal", "attack", "response", "original"}
)
KNOWN_COLUMNS = TEXT_COLUMNS | {"id", "expected", "category", "label", "variant", "language"}
# With what Excel writes in several languages, and pandas for a column that has gaps.
_YES = frozenset(
    ["yes", "y", "true", "t", "1", "1.0", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero"]
)
_NO = frozenset(["no", "n", "false", "f", "0", "0.0", "nein", "falsch", "non", "faux", "falso"])


def plain_name(name: str) -> str:
    """` Risk tier ` and `risk-tier` are both `risk_tier`."""
    plain = unicodedata.normalize("NFKC", name).strip().strip("\ufeff\u200b").casefold()
    return re.sub(r"[\s_-]+", "_", plain)


def yes_or_no(typed: str) -> bool | None:
    """None for an empty cell. Raises ValueError for a word that is neither."""
    plain = typed.strip().casefold()
    if plain and plain not in _YES | _NO:
        raise ValueError(f"{typed[:60]!r} is neither true nor false. Write one of those.")
    return plain in _YES if plain else None


@dataclass(frozen=True)
class Table:
    """Cells of delimited text are strings, as typed. Other formats keep their own types."""

    name: str
    columns: list[str]
    rows: list[dict[str, Any]]
    positions: Sequence[int | str]
    unit: str = "row"

    @classmethod
    def of_records(
        cls, name: str, rows: list[dict[str, Any]], positions: Sequence[int | str], unit: str
    ) -> "Table":
        """Records need not share their keys."""
        return cls(name, list({key: None for row in rows for key in row}), rows, positions, unit)

    def place(self, index: int) -> str:
        return f"{self.name}, {self.unit} {self.positions[index]}"

    def flag(self, index: int, column: str | None) -> bool:
        """False where the cell is empty, or there is no such column."""
        value = None if column is None else self.rows[index].get(column)
        try:
            return bool(yes_or_no("" if value is None else str(value)))
        except ValueError:
            fault = f"`{column}` is {str(value)[:60]!r}. Write true or false."
            raise InputError(f"{self.place(index)}: {fault}") from None

    def find(self, *names: str) -> str | None:
        """The column that has the first of these names, in any case and spacing."""
        plain = {plain_name(column): column for column in reversed(self.columns)}
        for name in names:
            if name in self.columns:
                return name
            if plain_name(name) in plain:
                return plain[plain_name(name)]
        return None
