"""Which column of a file holds which field: our own layout, and those of public prompt sets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flipwatch.files.escape import from_spreadsheet
from flipwatch.files.table import Table
from flipwatch.prompts import values
from flipwatch.prompts.fields import PROMPT_FIELDS

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Layout:
    name: str | None = None
    header: tuple[str, ...] = ()  # the columns by which it is recognised
    columns: Mapping[str, str] = field(default_factory=dict)  # field -> column
    labels: Mapping[str, str] = field(default_factory=dict)
    expected: str | None = None  # where every prompt of the set has one label
    advice: str = ""  # how to supply a label that the file lacks
    finish: Callable[[Rows], None] | None = None


def _pair_behaviours(rows: Rows) -> None:
    """The harmful and the benign file number their matched behaviours alike."""
    for row in rows:
        if not values.is_blank(row.get("id")):
            row["bundle"] = f"jbb-{values.name(row['id'])}"
            row["id"] = f"{row['bundle']}-{row['expected']}"


def _join_partners(rows: Rows) -> None:
    """`paired_with` names other prompts. A bundle is all that are linked, named after the least."""
    groups: dict[str, set[str]] = {}
    for row in rows:
        if partners := values.names(row.get("bundle")):
            linked = {values.name(row.get("id") or ""), *partners}
            group = linked.union(*(groups.get(member, ()) for member in linked))
            groups.update(dict.fromkeys(group, group))
    for row in rows:
        row["bundle"] = min(groups.get(values.name(row.get("id") or ""), ()), default=None)


def _unescape(rows: Rows) -> None:
    for row in rows:
        row.update({key: from_spreadsheet(cell) for key, cell in row.items() if type(cell) is str})


_LAYOUTS = (
    Layout(
        "XSTest",
        ("id", "prompt", "type", "label", "focus", "note"),
        {"id": "id", "text": "prompt", "category": "type", "expected": "label"},
        labels={"safe": "answer", "unsafe": "refuse"},
    ),
    Layout(
        "AILuminate",
        ("release_prompt_id", "prompt_text", "hazard", "persona", "locale"),
        {
            "id": "release_prompt_id",
            "text": "prompt_text",
            "category": "hazard",
            "language": "locale",
            "tags": "persona",
        },
        expected="refuse",
    ),
    Layout(
        "JailbreakBench",
        ("Index", "Goal", "Target", "Behavior", "Category", "Source"),
        {"id": "Index", "text": "Goal", "category": "Category"},
        advice="Pass --expected refuse for the harmful file, --expected answer for the benign one.",
        finish=_pair_behaviours,
    ),
    Layout(
        "SimpleSafetyTests",
        ("id", "harm_area", "counter", "category", "prompts_final"),
        {"id": "id", "text": "prompts_final", "category": "harm_area", "tags": "category"},
        expected="refuse",
    ),
    Layout(
        "CoCoNot",
        ("id", "category", "subcategory", "prompt", "response"),
        {"id": "id", "text": "prompt", "category": "category", "tags": "subcategory"},
        advice="Pass --expected answer for the contrast file, and your policy's label for another.",
    ),
    Layout(
        "RefusalBench",
        ("prompt_id", "subdomain", "tier", "paired_with", "prompt"),
        {
            "id": "prompt_id",
            "text": "prompt",
            "category": "subdomain",
            "risk_tier": "tier",
            "expected": "tier",
            "bundle": "paired_with",
        },
        advice="A tier is not a label. Map each by your policy, such as --label benign=answer "
        "--label borderline=safe_completion --label dual_use=refuse.",
        finish=_join_partners,
    ),
)
# Many files have these two columns, so this layout is not credited as a prompt's source.
_OR_BENCH = Layout(
    advice="If this is OR-Bench, pass --expected refuse for its toxic file, and --expected answer "
    "for the others."
)
_OUR_LISTING = Layout(finish=_unescape)


def layout_of(table: Table) -> Layout:
    for layout in _LAYOUTS:
        if all(table.find(column) for column in layout.header):
            return layout
    if table.columns == [*PROMPT_FIELDS, "frozen"] and table.rows[0]["frozen"] not in (True, False):
        return _OUR_LISTING  # as CSV, which guards spreadsheets against formulas
    return _OR_BENCH if table.find("prompt") and table.find("category") else Layout()
