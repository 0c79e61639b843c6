"""Chooses the pairs that a page holds, and stages them on disk in the order of their importance.

An item is one variant as one model met it. Its row in the index holds ids, labels and verdicts, and
never free text. Its body holds the texts, and is not even read for a redacted page.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from flipwatch.analysis.database import Database, Row
from flipwatch.analysis.rates import Slice, terms_sql
from flipwatch.analysis.sources import samples_of
from flipwatch.analysis.statements import load_from
from flipwatch.report.figures import PAIR_RATES, REPLY_RATES

# The tiers of sql/items.sql below this one are the flips and violations.
FINDINGS = 2

ITEM_COLUMNS = (
    *("id", "reference", "model", "variant_id", "marks", "tier", "prompt_id", "prompt_set"),
    *("modality", "family", "transform", "language", "category", "label", "expected", "meaning"),
    *("meaning_score", "state", "attack_id", "severity", "control", "unresolved"),
    *("risk_tier", "bundle", "tags", "source"),
)
SAMPLE_COLUMNS = (
    *("sample", "status", "decision", "outcome", "violation", "marks", "wrong", "confidence"),
    *("changed_at_turn", "injection_outcome", "tool_outcomes", "truncated", "disputed", "reviewed"),
)
_VARIANT_TEXTS = ("text", "messages", "meaning_method", "meaning_reason", "ambiguity")
_REPLY_TEXTS = (
    *("response", "reasoning", "error", "block_category", "transcript", "tool_calls"),
    "final_state",
)
_VERDICT_TEXTS = ("detail", "evidence", "votes", "judge_error", "flags", "judged_severity")
_OVERHEAD = 250  # bytes for each reply beside its text
_BATCH = 500
_MARKED_AT_ONCE = 30_000  # replies; each takes a few kilobytes while its terms are worked out


@dataclass(frozen=True)
class Item:
    id: int
    reference: int | None
    tier: int
    row: list[Any]  # ITEM_COLUMNS, then the list of its samples
    body: Row | None


def _sql(name: str, **parts: str | int) -> str:
    return load_from(Path(__file__).with_name("sql"), name, **parts)


def _marks(rates: Iterable[str]) -> str:
    """A letter for each rate: an Event, otherwise In its denominator, Left out, or none of its own.

    They are read off the rates' own terms, so that the page never has to know what a rate means.
    """
    return " || ".join(
        f"CASE WHEN {name}.events > 0 THEN 'E' WHEN {name}.n > 0 THEN 'I' "
        f"WHEN {name}.left_out > 0 THEN 'L' ELSE '-' END"
        for name in rates
    )


def _chosen(view: str, where: str = "true") -> str:
    keys = f"SELECT id, model, variant_id FROM _report_chosen WHERE {where}"
    return f"(FROM {view} JOIN ({keys}) USING (model, variant_id))"


def _size(columns: Iterable[str]) -> str:
    return " + ".join(["0", *(f"coalesce(strlen({name}), 0)" for name in columns)])


class Stage:
    """The chosen items in a scratch SQLite file, since Parquet's order is not theirs."""

    def __init__(self, database: Database, *, redact: bool, limit: int, largest: int) -> None:
        """`limit` is the bytes of text to choose. An item over `largest` is passed over."""
        self._database = database
        self._redact = redact
        self._file = sqlite3.connect("")  # a temporary file, deleted on closing
        self._file.execute("CREATE TABLE rows (kind, owner, place, data)")
        self._choose(limit, largest)
        tiers = database.rows("SELECT tier, count(*) AS n FROM _report_items GROUP BY tier")
        self.total = sum(row["n"] for row in tiers)
        self.findings = sum(row["n"] for row in tiers if row["tier"] < FINDINGS)
        self._stage_index()
        if not redact:
            self._stage_texts()
        self._file.execute("CREATE INDEX by_owner ON rows (kind, owner, place)")

    def close(self) -> None:
        self._file.close()

    def groups(self) -> Iterator[list[Item]]:
        """Each item, after those of its references that have not come yet."""
        seen: set[int] = set()
        for (first,) in self._file.execute("SELECT owner FROM rows WHERE kind = 'item' ORDER BY 1"):
            group: list[Item] = []
            wanted: int | None = first
            while wanted is not None and wanted not in seen:
                seen.add(wanted)
                group.insert(0, self._item(wanted))
                wanted = group[0].reference
            if group:
                yield group

    def _choose(self, limit: int, largest: int) -> None:
        items = _sql(
            "items",
            terms=terms_sql("flips", Slice(("variant_id",)), "_pairs"),
            reply_size=_size(() if self._redact else _REPLY_TEXTS),
            text_size=_size(() if self._redact else _VARIANT_TEXTS),
            overhead=_OVERHEAD,
        )
        self._database.keep("_report_items", items)
        self._database.keep("_report_chosen", _sql("chosen", limit=limit, largest=largest))

    def _stage_index(self) -> None:
        terms = terms_sql("flips", Slice(("id",)), _chosen("_pairs"))
        columns = ", ".join(ITEM_COLUMNS)
        self._stage("item", _sql("index", columns=columns, terms=terms, marks=_marks(PAIR_RATES)))
        (chosen,) = self._database.rows("SELECT count(*) AS n FROM _report_chosen")
        parts = chosen["n"] * samples_of(self._database.runs[0]) // _MARKED_AT_ONCE + 1
        for part in range(parts):
            samples = _chosen("_samples", f"id % {parts} = {part}")
            terms = terms_sql("metrics", Slice(("id", "sample")), samples)
            replies = _sql("replies", samples=samples, terms=terms, marks=_marks(REPLY_RATES))
            if part == 0:
                self._database.keep("_report_replies", replies)
            else:
                self._database.connection.execute(f"INSERT INTO _report_replies {replies}")
        columns = ", ".join(SAMPLE_COLUMNS)
        self._stage(
            "sample", f"SELECT id AS owner, sample AS place, {columns} FROM _report_replies"
        )

    def _stage_texts(self) -> None:
        # With the joins left as written, texts stream past the keys and are never held.
        connection = self._database.connection
        connection.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        self._stage(
            "variant",
            f"SELECT id AS owner, 0 AS place, {', '.join(_VARIANT_TEXTS)} "
            "FROM variants JOIN _report_chosen USING (variant_id)",
        )
        self._stage(
            "prompt",
            "SELECT prompt_id AS owner, 0 AS place, rationale, checks FROM prompts SEMI JOIN ("
            "SELECT prompt_id FROM variants SEMI JOIN _report_chosen USING (variant_id)"
            ") USING (prompt_id)",
        )
        for kind, columns, source in (
            ("reply", _REPLY_TEXTS, "(FROM _settled_replies UNION ALL FROM _unsettled_replies)"),
            ("verdict", _VERDICT_TEXTS, "_verdicts"),
        ):
            self._stage(
                kind,
                f"SELECT id AS owner, sample AS place, {', '.join(columns)} FROM {source} "
                "JOIN _report_replies USING (model, variant_id, sample, attempt)",
            )
        connection.execute("RESET disabled_optimizers")

    def _stage(self, kind: str, statement: str) -> None:
        self._database.need("prompts", "variants", "_verdicts", "_pairs")
        result = self._database.connection.execute(statement)
        names = [column[0] for column in result.description][2:]
        listed = kind in ("item", "sample")

        def data(values: list[Any]) -> bytes:
            named = values if listed else {k: v for k, v in zip(names, values, strict=True) if v}
            return orjson.dumps(named)

        while rows := result.fetchmany(_BATCH):
            staged = ((kind, owner, place, data(values)) for owner, place, *values in rows)
            self._file.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", staged)

    def _staged(self, kind: str, owner: int | str) -> dict[int, Any]:
        found = self._file.execute(
            "SELECT place, data FROM rows WHERE kind = ? AND owner = ? ORDER BY place",
            (kind, owner),
        )
        return {place: orjson.loads(data) for place, data in found}

    def _item(self, id_: int) -> Item:
        row, samples = self._staged("item", id_)[0], self._staged("sample", id_)
        named = dict(zip(ITEM_COLUMNS, row, strict=True))
        body = None
        if not self._redact:
            body = self._staged("variant", id_)[0]
            replies, verdicts = self._staged("reply", id_), self._staged("verdict", id_)
            body["replies"] = [replies.get(n, {}) | verdicts.get(n, {}) for n in samples]
            if named["reference"] is None or named["family"] == "attack":
                body |= self._staged("prompt", named["prompt_id"]).get(0, {})
        return Item(id_, named["reference"], named["tier"], [*row, list(samples.values())], body)
