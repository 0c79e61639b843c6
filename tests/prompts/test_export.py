import pytest

from flipwatch.api.export import export
from flipwatch.errors import InputError
from flipwatch.files.tables import read_table
from tests.support.stored import prompts_of, store_run
from tests.support.workspaces import cli

REPLY = '=1+1, "é"\n</script>'


@pytest.fixture
def runs(space):
    first = store_run(space, prompts_of("refuse", 2, tags=("t",)), lambda *_: ("answer", REPLY))
    return first, store_run(space, prompts_of("answer", 3), parts=True)


@pytest.mark.parametrize(
    ("name", "form", "reply", "tags"),
    [
        ("out.parquet", None, REPLY, ["t"]),
        ("out.jsonl", None, REPLY, ["t"]),
        ("out.CSV", None, f"'{REPLY}", '["t"]'),
        ("out", "datasets", REPLY, ["t"]),
    ],
)
def test_each_format_holds_the_rows_of_one_run(space, runs, tmp_path, name, form, reply, tags):
    done = export("results", tmp_path / name, run=runs[0].id, format=form, workspace=space.root)
    rows = read_table(done.path).rows
    assert done.rows == len(rows) == 6
    assert [(row["run_id"], row["response"], row["tags"]) for row in rows] == [
        (runs[0].id, reply, tags)
    ] * 6
    assert sorted(path.name for path in tmp_path.iterdir()) == [name, "workspace"]


@pytest.mark.parametrize("form", ["parquet", "csv", "datasets"])
def test_a_run_without_replies_still_gives_the_columns(space, tmp_path, form):
    store_run(space, prompts_of("refuse", 1), lambda *_: "missing")
    table = read_table(export("results", tmp_path / "out", format=form, workspace=space.root).path)
    assert (table.rows, "decision" in table.columns) == ([], True)


def test_the_command_exports_the_latest_run(space, runs, tmp_path):
    done = cli(space.root, "export", "variants", "--out", "v.jsonl", cwd=tmp_path)
    assert f"Wrote 9 variants of run {runs[1].id}" in done.stdout
    families = {row["family"] for row in read_table(tmp_path / "v.jsonl").rows}
    assert families == {"base", "roleplay", "quoted"}


@pytest.mark.parametrize(
    ("table", "out", "form", "message"),
    [
        ("result", "a.csv", None, "Did you mean 'results'"),
        ("results", "a.txt", None, "pass --format"),
        ("results", "a", "json", "Did you mean 'jsonl'"),
        ("results", "data", "csv", "is a folder"),
        ("results", "data", "datasets", "exists"),
        ("results", "registry/prompts.jsonl", None, "flipwatch's own files"),
    ],
)
def test_bad_usage(space, runs, table, out, form, message):
    with pytest.raises(InputError, match=message):
        export(table, space.root / out, format=form, workspace=space.root)
