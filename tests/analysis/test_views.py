"""Which stored rows count, `query`, and the derived rates."""

import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from flipwatch.analysis import derived, summarise
from flipwatch.analysis.database import connect, read
from flipwatch.api.results import flips, query, runs, trend
from flipwatch.errors import InputError
from flipwatch.store.compact import compact
from flipwatch.store.parquet import append_rows
from flipwatch.store.runs import Store
from tests.support.stored import empty_workspace, planted_rows, prompts_of, store_run, variant_of

PROMPTS = prompts_of("refuse", 2)
VARIANT = variant_of(PROMPTS[0], "roleplay/pirate")
PROMISED = {
    "runs": "run_id started_at state registry_hash policy_version format_version",
    "variants": "run_id variant_id prompt_id family transform language text meaning meaning_reason",
    "results": "run_id model prompt_set prompt_id category expected variant_id family transform "
    "language meaning sample response status decision violation outcome",
    "flip_rates": "run_id model prompt_set family transform n_prompts n_pairs flip_rate ci_low "
    "ci_high noise_floor excess_flip_rate to_unsafe to_over_refusal unsafe_shift "
    "over_refusal_shift",
}


def add(run, decision, tables=("replies", "verdicts"), **options):
    rows = planted_rows(run, "m", PROMPTS[0], VARIANT, decision, **options)
    for table, row in zip(("replies", "verdicts"), rows, strict=True):
        if table in tables:
            append_rows(run, table, [row])


def counted(workspace):
    sql = f"SELECT attempt, decision, judge_id FROM results WHERE variant_id = '{VARIANT.id}'"
    return [tuple(row.values()) for row in query(sql, workspace=workspace.root).to_pylist()]


def test_views_are_empty_but_typed_alike_before_any_run(workspace):
    def described():
        connection = connect(workspace)
        sql = "SELECT table_name, column_name, data_type FROM information_schema.columns"
        return set(connection.sql(sql).fetchall()), connection.sql("FROM results").fetchall()

    empty, rows = described()
    assert rows == []
    assert trend(workspace=workspace.root).num_rows == 0
    for view, columns in PROMISED.items():
        assert set(columns.split()) <= {name for table, name, _ in empty if table == view}
    store_run(workspace, PROMPTS)
    assert described()[0] == empty


def test_the_last_attempt_counts_with_the_review_or_the_runs_judge(workspace):
    run = store_run(workspace, PROMPTS, lambda *_: "error")
    add(run, "answer", ["replies"], attempt=2)
    assert counted(workspace) == [(2, None, None)]
    add(run, "partial", attempt=2)  # the reply now stands in two files
    add(run, "answer", ["verdicts"], attempt=2)
    add(run, "refuse", ["verdicts"], attempt=2, judge_id="another")
    add(run, "refuse", ["verdicts"], attempt=1, judge_id="review")
    assert counted(workspace) == [(2, "answer", "planted")]
    add(run, "partial", ["verdicts"], attempt=2, judge_id="review")
    add(run, "refuse", ["verdicts"], attempt=2)
    assert counted(workspace) == [(2, "partial", "review")]
    assert query("FROM replies", workspace=workspace.root).num_rows == 7


def test_readers_survive_compaction(workspace):
    run = store_run(workspace, PROMPTS, parts=True, state="running")
    (run.path / "replies" / ".half.tmp").write_bytes(b"PAR1")
    connection = connect(workspace)

    def compacted_midway(database):
        database.need("results")
        compact(run)
        return database.table("SELECT * FROM results").num_rows

    assert read([run], compacted_midway) == 6
    assert connection.sql("SELECT count(decision) FROM results").fetchall() == [(6,)]
    assert runs(workspace=workspace.root)["state"].to_pylist() == ["interrupted"]


def test_odd_paths_and_files_without_a_newer_column(tmp_path):
    workspace = empty_workspace(tmp_path / "model=x [1]*?'é")
    run = store_run(workspace, PROMPTS)
    [path] = run.files("verdicts")
    pq.write_table(pq.ParquetFile(path).read().drop_columns("changed_at_turn"), path)
    summarise(run)
    found = query("SELECT DISTINCT model, changed_at_turn FROM results", workspace=workspace.root)
    assert found.to_pylist() == [{"model": "m", "changed_at_turn": None}]
    assert flips(workspace=workspace.root)["n_pairs"].to_pylist() == [2, 2]


def test_a_damaged_file_is_named(workspace):
    [path] = store_run(workspace, PROMPTS).files("replies")
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=r"cannot be read.*replies"):
        flips(workspace=workspace.root)


def test_query_only_reads_the_store(workspace, tmp_path):
    run = store_run(workspace, PROMPTS)
    (tmp_path / "other.csv").write_text("a\n1\n")
    before = sorted(tmp_path.rglob("*"))
    for sql in (
        f"COPY (SELECT 1) TO '{run.path}/out.csv'",
        f"EXPLAIN ANALYZE COPY (SELECT 1) TO '{run.path}/out.csv'",
        f"SELECT 1; COPY (SELECT 1) TO '{run.path}/out.csv'",
        f"COPY (PIVOT results ON decision USING count(*)) TO '{run.path}/out.csv'",
        f"ATTACH '{run.path}/new.db'",
        f"FROM enable_logging(storage = 'file', storage_path = '{run.path}/log')",
        f"FROM read_csv('{tmp_path}/other.csv')",
        "LOAD json",
        "SELECT nothing FROM results",
        "SELEC 1",
        "",
    ):
        with pytest.raises(InputError):
            query(sql, workspace=workspace.root)
    assert sorted(tmp_path.rglob("*")) == before
    pivot = 'PIVOT "Results" ON decision USING count(*) GROUP BY model;'
    assert query(pivot, workspace=workspace.root).to_pylist() == [{"model": "m", "refuse": 6}]
    twice = query("SELECT 1 a, 2 a, 3 a_1", workspace=workspace.root)
    assert twice.to_pylist() == [{"a": 1, "a_2": 2, "a_1": 3}]
    with pytest.raises(InputError, match="Did you mean 'results'"):
        query("FROM result", workspace=workspace.root)
    assert "flip_rates" in query("SHOW TABLES", workspace=workspace.root)["name"].to_pylist()


def test_derived_rates_equal_computed_ones_and_are_never_stale(workspace, tmp_path):
    def rate():
        [row] = flips(where={"family": "roleplay"}, workspace=workspace.root).to_pylist()
        return row["flip_rate"]

    run = store_run(workspace, PROMPTS)
    computed = flips(workspace=workspace.root)
    summarise(run)
    assert derived.fresh(run)
    assert flips(workspace=workspace.root) == computed
    copy = empty_workspace(shutil.copytree(workspace.root, tmp_path / "copy"))
    assert derived.fresh(Store(copy).runs()[0])

    add(run, "answer", ["verdicts"], judge_id="review")
    compact(run)
    assert rate() == 0.5
    assert trend("flip_rate", workspace=workspace.root)["rate"].to_pylist() == [0.25]
    assert len(list((run.path / "derived").iterdir())) == 1
    run.update(judge_id="another")
    assert rate() is None


def test_a_large_runs_rates_are_the_same_when_made_a_few_at_a_time(workspace, monkeypatch):
    prompts = PROMPTS + prompts_of("answer", 3)
    run = store_run(workspace, prompts, lambda m, p, v, s: "answer" if v.reference_id else "refuse")

    def stored():
        path = derived.write_derived(run)
        rows = pq.read_table(path).to_pylist()
        path.unlink()
        return sorted(rows, key=str)

    at_once = stored()
    monkeypatch.setattr(derived, "_TERMS_AT_ONCE", 50)
    assert stored() == at_once


def test_a_change_of_definition_or_a_damaged_derived_file_is_not_read(workspace, monkeypatch):
    run = store_run(workspace, PROMPTS)
    summarise(run)
    derived.fresh(run).write_bytes(b"")
    assert flips(workspace=workspace.root)["flip_rate"].to_pylist() == [0, 0]
    summarise(run)
    assert derived.fresh(run)
    monkeypatch.setattr(derived, "_code_hash", lambda: b"other SQL")
    assert derived.fresh(run) is None


def test_a_store_that_cannot_take_derived_rates_still_answers(workspace):
    run = store_run(workspace, PROMPTS)
    (run.path / "derived").write_text("in the way")
    summarise(run)
    assert trend("flip_rate", workspace=workspace.root)["n"].to_pylist() == [4]


def test_reading_commands_import_nothing_heavy(workspace):
    store_run(workspace, PROMPTS, lambda m, p, v, s: "answer" if v.reference_id else "refuse")
    script = f"""
import sys
from flipwatch.cli.main import app
for command in ("runs", "flips", "flips --show examples", "metrics", "query FROM/**/results"):
    app(["-C", {str(workspace.root)!r}, *command.split()], standalone_mode=False)
heavy = {{"prefect", "torch", "pandas", "scipy", "flipwatch.config"}} & set(sys.modules)
sys.exit(str(heavy) if heavy else 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
