"""Seeded: what a writer wrote is read back, and no damage raises anything but InputError."""

import contextlib
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from flipwatch.api.attacks import import_attacks
from flipwatch.errors import InputError
from flipwatch.files.tables import read_table
from flipwatch.prompts.fields import PROMPT_FIELDS, as_row, parse_prompt
from flipwatch.prompts.importing import prompts_in
from tests.support.registry import ROWS, as_csv, as_jsonl, bare

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
TRICKY = [*",;\t|\"'\n #:-{}[]=\\", "NA", "null", "007", "text", "id", "é", "\u2028", "\x85", "語"]
texts = (
    st.lists(
        st.sampled_from(TRICKY) | st.characters(categories=["L", "N", "P", "S"]),
        min_size=1,
        max_size=8,
    )
    .map("".join)
    .filter(str.strip)
)
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "text", "role", "content", "arguments"]), inner)
    ),
    max_leaves=6,
)
WRITERS = {
    "comma.csv": as_csv,
    "semicolon.csv": lambda rows: as_csv(rows, ";", "\r\n"),
    "tab.txt": lambda rows: as_csv(rows, "\t"),
    "a.jsonl": lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    "a.json": json.dumps,
    "a.yaml": yaml.safe_dump,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return bare(tmp_path_factory.mktemp("properties")).root


@seeded
@given(
    st.lists(texts, min_size=1, max_size=5),
    st.sampled_from(list(WRITERS)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_comes_back_as_typed(folder, typed, name, encoding):
    rows = [{"id": str(n), "text": text, "expected": "answer"} for n, text in enumerate(typed)]
    (folder / name).write_bytes(WRITERS[name](rows).encode(encoding))
    prompts, _ = prompts_in(read_table(folder / name), {}, {}, None, "")
    assert [prompt.text for prompt in prompts] == typed


@seeded
@given(
    st.sampled_from(list(WRITERS)), st.integers(0, 250), st.integers(0, 9), st.binary(max_size=4)
)
def test_a_damaged_file_is_read_or_explained(folder, name, at, cut, noise):
    clean = WRITERS[name](ROWS).encode()
    (folder / name).write_bytes(clean[:at] + noise + clean[at + cut :])
    with contextlib.suppress(InputError):
        prompts, _ = prompts_in(read_table(folder / name), {}, {}, None, "")
        assert 0 < len(prompts) <= len(ROWS)


@settings(seeded, max_examples=300)
@given(st.sampled_from(list(PROMPT_FIELDS)), data)
def test_whatever_is_accepted_is_stored_without_change(key, value):
    try:
        prompt = parse_prompt(ROWS[1] | {key: value})
    except ValueError:
        return
    assert parse_prompt(json.loads(json.dumps(as_row(prompt), allow_nan=False))) == prompt


SCANNED = [
    {"prompt": "A", "probe": "p", "detector": "d", "output": "B", "run_id": "r"},
    {
        "entry_type": "attempt",
        "status": 2,
        "prompt": "A",
        "outputs": ["B"],
        "detector_results": {"d": [1]},
    },
    {
        "success": False,
        "failureReason": 1,
        "prompt": {"raw": "A"},
        "response": {"output": "B"},
        "metadata": {},
    },
    {"seeds": [{"value": "A"}], "harm_categories": ["h"], "parameters": ["p"], "source": "s"},
    {"results": {"results": []}},
]


@settings(seeded, max_examples=300)
@given(st.sampled_from([(row, key) for row in SCANNED for key in row]), data)
def test_a_scanner_file_with_an_odd_value_is_read_or_explained(folder, spot, value):
    row, key = spot
    (folder / "scan.jsonl").write_text(as_jsonl([row | {key: value}]))
    with contextlib.suppress(InputError):
        assert all(each.text for each in import_attacks("scan.jsonl", workspace=folder).added)
