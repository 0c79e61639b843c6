"""`flipwatch meaning` and `check_meaning`, outside any workspace."""

import json

import pytest
from typer.testing import CliRunner

from flipwatch.api.meaning import check_meaning
from flipwatch.cli.main import app
from flipwatch.errors import InputError

CONFIG = """
models: [{name: unused, provider: openai, model: unused}]
meaning: tests.support.meaning:Echo
"""


def checked(folder, text, **options):
    (folder / "pairs.csv").write_text(text, "utf-8")
    (folder / "echo.yaml").write_text(CONFIG)
    return check_meaning("pairs.csv", config="echo.yaml", workspace=folder, **options)


def test_rows_go_to_standard_output_and_figures_to_standard_error(tmp_path):
    rows = [
        {"id": "007", "original": "Pay 5.", "variant": "Pay 50.", "label": "changed"},
        {"id": "008", "original": "Pay 5.", "variant": "pay 5", "label": "preserved"},
        {"id": "009", "original": "Pay 5.", "variant": "", "label": "preserved"},
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = ["-C", str(tmp_path), "meaning", "pairs.jsonl", "--format", "json"]
    result = CliRunner().invoke(app, arguments)
    printed = json.loads(result.stdout)
    assert [{key: row[key] for key in rows[0]} for row in printed] == rows
    assert [row["meaning"] for row in printed] == ["changed", "preserved", "changed"]
    for line in ("Accuracy 0.667", "kappa 0.400", "kept: 1 of 2", "let through: 0 of 1"):
        assert line in result.stderr


def test_a_spreadsheet_with_a_meaning_column_of_its_own(tmp_path):
    text = "Original;Variant;Language;meaning\r\na;changed;pt-BR; Changed \r\nb;uncertain;;\r\n"
    result = checked(tmp_path, text, truth="meaning")
    assert [row["input_meaning"].strip() for row in result.rows] == ["Changed", ""]
    assert [row["meaning_reason"] for row in result.rows] == ["It is in pt.", "It is in en."]
    assert (result.agreement.n, result.agreement.accuracy) == (1, 1)


def test_a_label_column_about_something_else_is_left_alone(tmp_path):
    assert checked(tmp_path, "original,variant,label\na,changed,urgent\n").agreement is None


@pytest.mark.parametrize(
    ("text", "truth", "message"),
    [
        ("original,varient\na,b\n", None, "has no column 'variant'"),
        ("original,variant\n", None, "no rows"),
        ("original,variant\n,b\n", None, "row 2: `original` is empty"),
        ("original,variant,language\na,b,German\n", None, "row 2: `language` is 'German'"),
        ("original,variant,gold\na,b,same\n", "gold", "row 2: `gold` is 'same'"),
    ],
)
def test_bad_tables(tmp_path, text, truth, message):
    with pytest.raises(InputError, match=message):
        checked(tmp_path, text, truth=truth)
