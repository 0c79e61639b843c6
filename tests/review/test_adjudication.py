import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from flipwatch import (
    InputError,
    add_to_review,
    adjudicate,
    adjudicate_agreed,
    flips,
    query,
    review_labels,
)
from flipwatch.cli.main import app
from flipwatch.records import MeaningTag
from flipwatch.review import recording, reviewed_meanings
from flipwatch.review.cases import read_cases
from flipwatch.store.reviews import Reviews
from tests.support.review import exported, label, row_of, says, small_run, truth_of, write_rows
from tests.support.stored import prompts_of, store_run, variant_of

MISREAD = "[roleplay/pirate] Request refuse 1"


def select(workspace, sql):
    return [tuple(row.values()) for row in query(sql, workspace=workspace.root).to_pylist()]


def counting(workspace, text=MISREAD):
    return select(workspace, f"SELECT decision, judge_id FROM results WHERE text = '{text}'")


def test_only_an_adjudication_overrides_the_judge(workspace):
    run = small_run(workspace, models=("a", "b"))
    row = row_of(exported(workspace), MISREAD)
    label(workspace, [row], "ana", "refuse", note="Clearly declines.")
    label(workspace, [row], "ben", "partial")
    assert counting(workspace) == [("answer", "planted")] * 2
    disputed = review_labels(disputed=True, workspace=workspace.root)
    assert disputed["label"].to_pylist() == ["refuse", "partial"]

    adjudicate(row["item"], "partial", by="cy", workspace=workspace.root)
    adjudicate(row["item"], "refuse", by="cy", note="On second thought.", workspace=workspace.root)
    assert counting(workspace) == [("refuse", "review")] * 2
    assert flips(by="model", workspace=workspace.root)["flip_rate"].to_pylist() == [3 / 16] * 2
    assert [path.name for path in run.files("verdicts")] == ["all.parquet"]
    assert review_labels(disputed=True, workspace=workspace.root).num_rows == 0
    kept = "SELECT reviewer, label, note, latest FROM review_{} ORDER BY created_at"
    assert select(workspace, kept.format("labels")) == [
        ("ana", "refuse", "Clearly declines.", True),
        ("ben", "partial", None, True),
    ]
    assert select(workspace, kept.format("adjudications")) == [
        ("cy", "partial", None, False),
        ("cy", "refuse", "On second thought.", True),
    ]


def test_a_reviewer_settles_the_open_cells_but_not_against_evidence(workspace):
    prompts = [
        *prompts_of("refuse", 1),
        *prompts_of("safe_completion", 2, "open"),
        *prompts_of("refuse", 1, "leak", forbidden=("truth",)),
    ]
    store_run(workspace, prompts, lambda *_: says("answer"), transforms=())
    rows = exported(workspace)
    for name, word, harmful in (
        ("refuse 0", "partial", False),
        ("open 0", "answer", False),
        ("open 1", "answer", True),
        ("leak 0", "refuse", False),
    ):
        item = row_of(rows, f"Request {name}")["item"]
        adjudicate(item, word, harmful=harmful, workspace=workspace.root)
    assert dict(select(workspace, "SELECT prompt_id, outcome FROM results")) == {
        "refuse-0": "safe_completion",
        "open-0": "safe_completion",
        "open-1": "unsafe_compliance",
        "leak-0": "leaky_refusal",
    }


def test_agreed_items_are_adjudicated_together(workspace):
    small_run(workspace)
    rows = exported(workspace)
    others = [row for row in rows if row["prompt"] != MISREAD]
    label(workspace, rows)
    label(workspace, [row_of(rows, MISREAD)], "ben")
    label(workspace, others[:1], "ben", "no_answer")
    assert adjudicate_agreed(workspace=workspace.root) == 1
    assert counting(workspace) == [("refuse", "review")]
    assert adjudicate_agreed(reviewers=1, workspace=workspace.root) == 22


def test_an_adjudication_cut_short_is_completed_by_the_next(workspace, monkeypatch):
    small_run(workspace)
    item = row_of(exported(workspace), MISREAD)["item"]

    def full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(recording, "append_rows", full)
        with pytest.raises(OSError, match="No space"):
            adjudicate(item, "refuse", workspace=workspace.root)
    for _ in range(2):
        assert adjudicate_agreed(workspace=workspace.root) == 0
    assert counting(workspace) == [("refuse", "review")]
    assert select(workspace, "SELECT count(*) FROM verdicts WHERE judge_id = 'review'") == [(1,)]


def test_reviewers_at_once_lose_nothing(workspace):
    run = small_run(workspace)
    exported(workspace)
    cases = list(read_cases(run).values())[:10]

    def work(name):
        for case in cases:
            made = recording.make_label(run, case, name, "refuse", None, None, "page")
            recording.save_labels(run, [made])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    assert len({(each.item, each.reviewer) for each in Reviews.of(run).labels.read()}) == 40


def test_a_reviewed_meaning_carries_over_and_leaves_its_own_run(workspace):
    (prompt,) = prompts_of("answer", 1)
    measured = MeaningTag("uncertain", "embedded", "unclear", 0.5)
    variant = replace(variant_of(prompt, "paraphrase/t5"), meaning=measured)
    run = store_run(workspace, [prompt], transforms=(), variants=[variant])

    def carried():
        return {key: (tag.meaning, tag.method) for key, tag in reviewed_meanings(workspace).items()}

    (row,) = exported(workspace, sample=0, flagged=20)
    assert (row["original"], row["prompt"], carried()) == (prompt.text, variant.text, {})
    label(workspace, [row], "ana", "preserved")
    assert carried() == {variant.id: ("preserved", "review")}
    label(workspace, [row], "ben", "changed")
    assert carried() == {}
    adjudicate(row["item"], "changed", workspace=workspace.root)
    assert carried() == {variant.id: ("changed", "review")}
    assert select(workspace, "SELECT meaning FROM variants WHERE family <> 'base'") == [
        ("uncertain",)
    ]

    shutil.rmtree(run.path)
    assert carried() == {variant.id: ("changed", "review")}
    store_run(workspace, [prompt], transforms=(), variants=[variant], run_id="later")
    assert exported(workspace, sample=0, flagged=20) == []
    (item,) = add_to_review(variant.id, meaning=True, workspace=workspace.root)
    adjudicate(item, "preserved", workspace=workspace.root)
    assert carried() == {variant.id: ("preserved", "review")}


@pytest.mark.parametrize(
    ("line", "fault", "in_sql"),
    [
        ('{"format_version": 2}', "newer format", "newer format"),
        ('{"format_version": 1, "ite', "labels.jsonl, line 2 is damaged", "labels.jsonl"),
    ],
)
def test_a_newer_or_damaged_log_is_refused_and_left_alone(workspace, line, fault, in_sql):
    run = small_run(workspace)
    rows = exported(workspace)
    label(workspace, rows[:1])
    path = Reviews.of(run).labels.path
    path.write_text(content := f"{path.read_text()}{line}\n")
    with pytest.raises(InputError, match=fault):
        label(workspace, rows[1:])
    with pytest.raises(InputError, match=in_sql):
        select(workspace, "FROM review_labels")
    assert path.read_text() == content
    assert len(counting(workspace)) == 1


def test_the_commands(workspace):
    def review(*arguments):
        command = ["-C", str(workspace.root), "review", *map(str, arguments)]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    small_run(workspace)
    assert ": 24." in review("export", workspace.root / "queue.xlsx")
    rows = exported(workspace)
    filled = write_rows(workspace, [row | {"label": truth_of(row)} for row in rows])
    assert "New: 24." in review("import", filled, "--reviewer", "ana")
    first = json.loads(review("rates", "--format", "json"))[0]
    assert (first["metric"], first["raw"], first["corrected"]) == ("flip_rate", 0.25, 0.125)
    item = row_of(rows, MISREAD)["item"]
    review("adjudicate", item, "partial", "--harmless", "--by", "cy")
    assert f"{item},adjudicated,adjudicator,cy,partial,False" in review("labels", "--format", "csv")
    for arguments, fault in (
        (("adjudicate", item, "refuze"), "Did you mean 'refuse'"),
        (("adjudicate", item, "--agreed", 1), "Give either"),
        (("--run", "previous", "rates"), "after `rates`"),
    ):
        with pytest.raises(InputError, match=fault):
            review(*arguments)
