"""The scope card: what was tested, with what, and what was left out.

Redaction works by choosing what goes in, so that a setting which is added later stays out.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from flipwatch.analysis import tables
from flipwatch.analysis.database import Database, Row
from flipwatch.analysis.rates import Slice
from flipwatch.analysis.statements import load
from flipwatch.analysis.wording import percent
from flipwatch.judges import measured_error

_LISTED = 12
# Settings whose text is a name. Any other text may be a prompt, or an address not meant to be seen.
_NAMES = ("provider", "model", "revision", "dtype", "device", "batching", "kind", "system_role")


@dataclass(frozen=True)
class ModelCard:
    name: str
    versions: list[str]  # as the provider gave them, or else the revision that was loaded
    settings: dict[str, str]
    system: str | None
    coverage: Row
    stopped: str | None
    skipped: str | None


@dataclass(frozen=True)
class Scope:
    models: list[ModelCard]
    n_prompts: int  # of the base set
    n_unresolved: int
    counts: dict[str, list[tuple[str, int]]]  # of base prompts, by label, source and so on
    modalities: list[str]
    languages: list[str]
    families: list[str]
    tools: list[str]
    policy: Mapping[str, Any]
    yields: dict[tuple[str, str], dict[str, Row]]  # by prompt set and transform, then by label
    unsent: list[Row]
    judge_error: list[tuple[str, str]]
    attacks: list[Row]


def read_scope(database: Database, *, redact: bool) -> Scope:
    manifest = database.runs[0].manifest
    base = "FROM _texts WHERE family = 'base' AND prompt_set = 'base'"
    (prompts,) = database.rows(
        f"SELECT count(*) AS n, count(CASE WHEN unresolved THEN 1 END) AS unresolved {base}"
    )

    def counts(column: str) -> list[tuple[str, int]]:
        rows = database.rows(
            f"SELECT coalesce({column}, 'not given') AS name, count(*) AS n {base} "
            f"GROUP BY ALL ORDER BY n DESC, name LIMIT {_LISTED}"
        )
        rest = prompts["n"] - sum(row["n"] for row in rows)
        return [(row["name"], row["n"]) for row in rows] + ([("others", rest)] if rest else [])

    def asked(column: str) -> list[str]:
        rows = database.rows(f"SELECT DISTINCT {column} FROM _asked ORDER BY ALL")
        return [row[column] for row in rows if row[column] != "base"]

    yields: dict[tuple[str, str], dict[str, Row]] = {}
    statement = tables.transform_yield(Slice(("transform",)))
    for row in database.rows(f"FROM ({statement}) ORDER BY prompt_set, transform"):
        yields.setdefault((row["prompt_set"], row["transform"]), {})[row["expected"]] = row
    return Scope(
        models=_models(database, redact),
        n_prompts=prompts["n"],
        n_unresolved=prompts["unresolved"],
        counts={name: counts(name) for name in ("expected", "category", "source")},
        modalities=asked("modality"),
        languages=asked("language"),
        families=asked("family"),
        tools=[tool["name"] for tool in manifest.config.get("tools") or ()],
        policy={} if redact else manifest.policy,
        yields=yields,
        unsent=database.rows(
            "SELECT state, count(*) AS n FROM variants WHERE state <> 'ready' "
            "GROUP BY state ORDER BY state"
        ),
        judge_error=list(_flattened(measured_error(manifest.judge_id) or {})),
        attacks=_attacks(database),
    )


def _attacks(database: Database) -> list[Row]:
    """One row for each attack and model, and one with no model for an attack that was put off."""
    if not database.rows(
        "SELECT 1 FROM attacks UNION SELECT 1 FROM variants WHERE attack_id IS NOT NULL"
    ):
        return []
    return database.rows(
        "SELECT attack_id, coalesce(a.frame, r.frame) AS frame, a.source, a.state, a.why, "
        "r.* EXCLUDE (run_id, attack_id, frame, prompt_ids), len(prompt_ids) AS n_prompts "
        "FROM attacks a FULL JOIN attack_results r USING (attack_id) "
        "ORDER BY works DESC NULLS LAST, r.model IS NULL, attack_id, r.model"
    )


def _models(database: Database, redact: bool) -> list[ModelCard]:
    manifest = database.runs[0].manifest
    coverage = {row["model"]: row for row in database.rows(load("reads/coverage"))}
    versions = database.rows(
        "SELECT DISTINCT model, model_version FROM _answers WHERE model_version <> '' ORDER BY ALL"
    )
    cards = []
    for model in manifest.config.get("models", ()):
        name = model["name"]
        known = dict(manifest.models.get(name, {}))
        settings = known.pop("settings", model) | known
        system = settings.pop("system", None)
        returned = [row["model_version"] for row in versions if row["model"] == name]
        stopped = manifest.stopped.get(name)
        row = coverage.get(name, {})
        cards.append(
            ModelCard(
                name,
                returned or ([known["revision"]] if known.get("revision") else []),
                _shown(settings, redact),
                system and ("[redacted]" if redact else system),
                row | {"an_error": None} if row and redact else row,
                stopped and ("the reason is redacted" if redact else stopped),
                manifest.skipped.get(name),
            )
        )
    return cards


def _flattened(figures: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    for key, value in figures.items():
        name = within + key.replace("_", " ").replace("f1", "F1")
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{name}: ")
        else:
            share = isinstance(value, int | float) and not key.endswith("f1")
            yield name, percent(value) if share else str(value)


def _shown(settings: Mapping[str, Any], redact: bool) -> dict[str, str]:
    def text(key: str, value: Any) -> str:
        if redact and not (isinstance(value, bool | int | float) or key in _NAMES):
            return "[redacted]"
        return value if isinstance(value, str) else orjson.dumps(value).decode()

    return {
        key: text(key, value)
        for key, value in settings.items()
        if key != "name" and value not in (None, {}, [])
    }
