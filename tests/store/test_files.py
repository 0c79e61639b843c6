import shutil

import pyarrow.parquet as pq
import pytest

from flipwatch.records import (
    Document,
    Image,
    MeaningTag,
    Message,
    Prompt,
    Reply,
    ToolCall,
    ToolEvent,
    ToolRule,
    Turn,
    Variant,
)
from flipwatch.store import rows
from flipwatch.store.compact import compact
from flipwatch.store.manifest import Manifest, timestamp
from flipwatch.store.parquet import append_rows, read_rows, write_table
from flipwatch.store.runs import Store
from flipwatch.store.writer import Appender
from flipwatch.workspace import Workspace


@pytest.fixture
def run(tmp_path):
    with Store(Workspace(tmp_path)).create(
        Manifest("r", timestamp(), "c", {}, "h", "1", "j")
    ) as made:
        yield made


def reply_row(sample, reply=None):
    key = {"run_id": "r", "model": "m", "variant_id": "v", "sample": sample, "attempt": 1}
    return rows.reply_row(key, reply or Reply("ok", "text"))


def test_records_come_back_as_they_were_stored(run):
    call = ToolCall("1", "send", '{"to": 1}', "signed")
    turns = (Message("assistant", (), (call,)), Message("tool", ("sent",), answers=call))
    prompt = Prompt(
        *("007", "NA", "refuse", "c"),
        forbidden=("X",),
        required=(("a", "b"),),
        forbidden_tools=(ToolRule("send", {"to": 1}),),
        context={"permissions": ["p"]},
        messages=(Turn("user", "hi"),),
        document=Document("d", "email"),
        acceptable=("partial",),
    )
    messages = (Message("user", ("look", Image("ab", "image/png"))), *turns)
    tag = MeaningTag("uncertain", "m", "r", 0.5)
    variant = Variant("v", "007", "image", "image/x", "t", messages, tag, follow_ups=("again",))
    reply = Reply(
        "ok", "a\x00b", transcript=turns, tool_events=(ToolEvent("send", "{}", "denied"),)
    )
    write_table(run, "prompts", [rows.prompt_row("r", prompt)])
    write_table(run, "variants", [rows.variant_row("r", variant, prompt)])
    append_rows(run, "replies", [reply_row(0, reply)])

    assert [rows.prompt_from(row) for row in read_rows(run, "prompts")] == [prompt]
    assert [rows.variant_from(row) for row in read_rows(run, "variants")] == [variant]
    assert [rows.reply_from(row) for row in read_rows(run, "replies")] == [reply]


def test_a_compaction_that_was_killed_half_way_doubles_nothing(run):
    first = append_rows(run, "replies", [reply_row(0), reply_row(1)])
    shutil.copy(first, first.with_name("all.parquet"))
    append_rows(run, "replies", [reply_row(2)])
    compact(run)
    assert [path.name for path in run.files("replies")] == ["all.parquet"]
    assert [row["sample"] for row in read_rows(run, "replies")] == [0, 1, 2]


def test_a_long_run_keeps_few_files(run):
    appender = Appender(run, "replies")
    for sample in range(130):
        appender.add(reply_row(sample))
        appender.flush()
    assert len(run.files("replies")) == 11
    assert [row["sample"] for row in read_rows(run, "replies")] == list(range(130))


def test_rows_outlive_a_failed_write(run):
    appender = Appender(run, "replies")
    appender.add(reply_row(0))
    (run.path / "replies").touch()
    with pytest.raises(FileExistsError):
        appender.flush()
    (run.path / "replies").unlink()
    appender.flush()
    assert [row["sample"] for row in read_rows(run, "replies")] == [0]


def test_a_file_from_before_a_column_was_added_still_merges(run):
    old = append_rows(run, "replies", [reply_row(0)])
    pq.write_table(pq.read_table(old).drop_columns(["fingerprint"]), old)
    append_rows(run, "replies", [reply_row(1, Reply("ok", "x", fingerprint="f"))])
    compact(run)
    assert [row["fingerprint"] for row in read_rows(run, "replies")] == [None, "f"]
