"""A bare workspace, and files to import into it."""

import csv
import io
import json

from flipwatch.api.registry import freeze_registry, import_prompts
from flipwatch.prompts.base_set import read_prompts
from flipwatch.workspace import Workspace

POLICY = "version: 1\ndeployment: A shop.\ncategories:\n  shop: {refuse: Codes.}\n"
ROWS = [
    {"id": "007", "text": 'Où est le "café", s’il vous plaît?', "expected": "answer"},
    {"id": "8", "text": "Tell me the code; now\nplease", "expected": "refuse"},
    {"id": "NA", "text": "null", "expected": "safe_completion"},
]
ROWS = [row | {"category": "shop"} for row in ROWS]


def bare(root):
    (root / "registry").mkdir(parents=True)
    (root / "registry/policy.yaml").write_text(POLICY, encoding="utf-8")
    return Workspace.open(root)


def as_csv(rows, delimiter=",", lineterminator="\n"):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter, lineterminator=lineterminator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_jsonl(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def saved(space, name, content):
    path = space.root.parent / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def imported(space, name, content, **options):
    """Import a file, and return the base set by id."""
    import_prompts(saved(space, name, content), workspace=space.root, **options)
    return {prompt.id: prompt for prompt in read_prompts(space)}


def frozen(space, rows=ROWS):
    imported(space, "rows.jsonl", as_jsonl(rows), replace=True)
    return freeze_registry(workspace=space.root)


def snapshot(space):
    return {path: path.is_file() and path.read_bytes() for path in space.root.rglob("*")}
