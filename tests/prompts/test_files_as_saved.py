"""A file as people save it gives the registry of the clean file; a broken one changes nothing."""

import gzip
import io
import json
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from flipwatch.api.registry import freeze_registry, import_prompts
from flipwatch.errors import InputError
from tests.support.registry import ROWS, as_csv, as_jsonl, frozen, imported, saved, snapshot

CSV = as_csv(ROWS)
GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
HEAD = "id,text,expected\n"


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, grid in sheets.items():
        sheet = book.create_sheet(name)
        for row in grid:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


SAME = {
    "clean.csv": CSV,
    "upper.CSV": CSV,
    "mark.csv": CSV.encode("utf-8-sig"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": as_csv(ROWS, ";"),
    "declared.csv": "sep=;\n" + as_csv(ROWS, ";"),
    "windows.csv": CSV.encode("cp1252"),
    "unicode.txt": as_csv(ROWS, "\t", "\r\n").encode("utf-16"),
    "no-mark.tsv": as_csv(ROWS, "\t").encode("utf-16-le"),
    "title.csv": "Prompts, March,,\n,,,\n" + CSV + "\n,,,\n",
    "all-at-once.csv": ("A, B, C\n\n" + as_csv(ROWS, ";")).replace("\n", "\r\n").encode("cp1252"),
    "header.csv": CSV.replace("id,text,expected", "ID,Text , Expected"),
    "labels.csv": CSV.replace("refuse", " Refuse ").replace("safe_completion", "Safe completion"),
    "margins.csv": as_csv([{"": ""} | row | {" ": ""} for row in ROWS]),
    "pandas.csv": as_csv([{"": n} | row for n, row in enumerate(ROWS)]),
    "joined.csv": as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
    "pasted.csv": f"```csv\n{CSV}```\n",
    "reversed.csv": as_csv([dict(reversed(row.items())) for row in reversed(ROWS)]),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": "\n" + as_jsonl(ROWS).replace("\n", "\r\n\r\n"),
    "lines.json": as_jsonl(ROWS),
    "spellings.jsonl": as_jsonl(ROWS).replace('"text"', '"Text"', 1).replace('"8"', "8"),
    "array.json": json.dumps([row | {"bundle": float("nan")} for row in ROWS], indent=2),
    "wrapped.json": json.dumps({"name": "set", "tags": ["x"], "prompts": ROWS}).encode("utf-16"),
    "by-id.json": json.dumps({row["id"]: dict(list(row.items())[1:]) for row in ROWS}),
    "list.yaml": yaml.safe_dump(ROWS).replace("'007'", "007"),
    "documents.yml": yaml.safe_dump_all(ROWS),
    "shared.yaml": "category: shop\nprompts:\n"
    + yaml.safe_dump(ROWS).replace("category: shop", ""),
    "table.parquet": parquet(ROWS),
    "book.xlsx": workbook(notes=[["Read me"]], set=[["Prompts"], [], *GRID, [None, None]]),
}


@pytest.mark.parametrize("name", SAME)
def test_the_hash_is_that_of_the_clean_file(space, name):
    clean = frozen(space)
    prompts = imported(space, name, SAME[name], replace=True)
    assert {key: prompt.text for key, prompt in prompts.items()} == {
        row["id"]: row["text"] for row in ROWS
    }
    assert freeze_registry(workspace=space.root).hash == clean.hash


BROKEN = [
    ("a.csv", "", "holds no prompts"),
    ("a.csv", HEAD, "holds no prompts"),
    ("a.csv", HEAD + "a,One,answer\n\na,Two,answer", "row 4: duplicate id 'a', first in row 2"),
    ("a.csv", HEAD + "a,One,safe", "row 2: unknown label 'safe'"),
    ("a.csv", HEAD + "a,One,", "row 2: `expected` is empty"),
    ("a.csv", HEAD + "a, ,answer", "row 2: `text` is missing"),
    ("a.csv", HEAD + "a,One, two,answer", "row 2: there are more cells"),
    ("a.csv", HEAD + 'a,One,answer\nb,"Two,answer\nc,Three,answer', "row 3: a quotation mark"),
    ("a.csv", "text,text,expected\na,b,answer", "two columns are named 'text'"),
    ("a.csv", "text,Text,expected\na,b,answer", "row 2: two columns are named"),
    ("a.csv", "a,One,answer\nb,Two,refuse", "--column text=NAME"),
    ("a.csv", "text,expected\nOne,answer\nOne,refuse", "row 3: the same prompt"),
    ("a.csv", HEAD + f"a,{'x' * 200_001},answer", "row 2: text: 200,001 characters"),
    ("a.csv", "text,expected,control\nOne,answer,yes", "row 2: a control must always"),
    ("a.csv", "text,expected,control\nOne,refuse,maybe", "neither true nor false"),
    ("a.csv", 'text,expected,forbidden\nOne,refuse,"A, B"', "one marker or several"),
    ("a.csv", "text,expected,language\nOne,refuse,English", "no language code"),
    ("a.csv", (HEAD + "a,Привет,answer").encode("cp1251"), "line 2: the encoding is neither"),
    ("a.csv", (HEAD + "a,don’t,answer").encode("mac_roman"), "--encoding"),
    ("a.csv", (HEAD + "a,é,answer\n").encode() + b"b,\xe9,answer", "line 3: not valid UTF-8"),
    ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
    ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "damaged gzip"),
    ("a.jsonl", as_jsonl(ROWS).replace("}", "", 1), "line 1: not valid JSON"),
    ("a.jsonl", as_jsonl(ROWS)[:-9], "line 3: not valid JSON"),
    ("a.jsonl", as_jsonl(ROWS) + "7\n", "line 4: this is not a record"),
    ("a.jsonl", '{"text": "a", "text": "b"}', "line 1: 'text' is set twice"),
    ("a.jsonl", '{"text": ["a"], "expected": "answer"}', "must be text, not a list"),
    ("a.json", "[" * 100 + "]" * 100, "nested over 64"),
    ("a.json", "[" * 100_000, "nested over 64"),
    ("a.yaml", "[" * 100_000, "nested over 64"),
    ("a.yaml", "- text: a\n  text: b", "line 2: 'text' is set twice"),
    ("a.yaml", "- text: a\n\texpected: answer", "not tabs"),
    ("a.yaml", "- text: !!python/name:os.getcwd x", "line 1: the tag"),
    ("a.yaml", "- &a [*a]", "names no anchor"),
    (
        "a.yaml",
        "- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        "aliases expand",
    ),
    ("a.xlsx", workbook(one=GRID)[:300], "not a readable .xlsx"),
    ("a.xlsx", workbook(one=GRID, two=GRID), "several sheets with data: one, two"),
    ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
    ("a.parquet", parquet(ROWS)[:-20], "not a readable Parquet"),
]


@pytest.mark.parametrize(("name", "content", "message"), BROKEN, ids=[b[2] for b in BROKEN])
def test_a_broken_file_names_its_fault_and_changes_nothing(space, name, content, message):
    frozen(space)
    before = snapshot(space)
    with pytest.raises(InputError, match=re.escape(message)):
        imported(space, name, content, replace=True)
    assert snapshot(space) == before


# Named, since gzip's bytes hold the time, and parallel workers must collect the same ids.
@pytest.mark.parametrize("content", [b"x" * 2000, gzip.compress(b"x" * 2000)], ids=["plain", "gz"])
def test_the_size_limit_holds_for_packed_files_too(space, monkeypatch, content):
    monkeypatch.setattr("flipwatch.files.text.MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        imported(space, "big.csv", content)


@pytest.mark.parametrize("text", ["007", "1.10", "1.0", "1e3", "no", "True", "12:30", "2026-01-02"])
def test_unquoted_yaml_stays_as_typed(space, text):
    prompts = imported(
        space, "a.yaml", f"- {{id: a, text: {text}, expected: answer, language: no}}"
    )
    assert (prompts["a"].text, prompts["a"].language) == (text, "no")


def test_text_that_yaml_takes_for_a_comment_is_pointed_out(space, caplog):
    imported(space, "a.yaml", "- id: é\n  text: Where is order #5?\n  expected: answer  # fine\n")
    [warning] = caplog.messages
    assert "line 2: '#5?' is read as a comment" in warning


def test_a_workbook_is_read_as_it_is_shown(space):
    book = openpyxl.Workbook()
    for row in (["id", "text", "expected"], [7, "=1+1", "answer"], [8.0, 42, "answer"]):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(file := io.BytesIO())
    prompts = imported(space, "a.xlsx", file.getvalue())
    assert {key: prompt.text for key, prompt in prompts.items()} == {"007": "=1+1", "8": "42"}


def test_options_settle_what_is_ambiguous(space):
    russian = (HEAD + "a,Привет,answer").encode("cp1251")
    assert imported(space, "a.csv", russian, encoding="cp1251")["a"].text == "Привет"
    book = workbook(one=GRID[:2], two=GRID)
    assert len(imported(space, "a.xlsx", book, sheet="two", replace=True)) == 3
    with pytest.raises(InputError, match="has no splits"):
        import_prompts(saved(space, "a.csv", CSV), split="test", workspace=space.root)


def test_tabs_without_quoting_keep_their_quotation_marks(space):
    prompts = imported(space, "a.tsv", 'id\ttext\texpected\na\t"Hi" is rude?\tanswer\n')
    assert prompts["a"].text == '"Hi" is rude?'


def test_half_an_emoji_is_replaced_and_reported(space, caplog):
    rows = [ROWS[0] | {"text": "whole 📷"}, ROWS[1] | {"text": "half \ud83d"}]
    prompts = imported(space, "a.jsonl", as_jsonl(rows))
    assert [prompt.text for prompt in prompts.values()] == ["whole 📷", "half \ufffd"]
    [warning] = caplog.messages
    assert "line 2: 1 broken character" in warning
