"""Rows read from a user's file, which remember where they stood."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# Names that mark a row as the header, and an object as a record rather than a wrapper.
TEXT_COLUMNS = frozenset(
    {"text", "prompt", "prompt_text", "prompts_final", "goal", "attack", "response", "original"}
)
KNOWN_COLUMNS = TEXT_COLUMNS | {"id", "expected", "category", "label", "variant", "language"}


def plain_name(name: str) -> str:
    """` Risk tier ` and `risk-tier` are both `risk_tier`."""
    plain = unicodedata.normalize("NFKC", name).strip().strip("\ufeff\u200b").casefold()
    return re.sub(r"[\s_-]+", "_", plain)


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

    def find(self, *names: str) -> str | None:
        """The column that has the first of these names, in any case and spacing."""
        plain = {plain_name(column): column for column in reversed(self.columns)}
        for name in names:
            if name in self.columns:
                return name
            if plain_name(name) in plain:
                return plain[plain_name(name)]
        return None
