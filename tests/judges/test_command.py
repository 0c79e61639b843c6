import csv
import io
import json
from contextlib import closing

import pytest

from flipwatch.api.judging import judge_file
from flipwatch.errors import InputError
from tests.support.chat_server import ChatServer, failure
from tests.support.judges import grade, graded_reply
from tests.support.workspaces import cli, labelled, make_workspace, write_config

NO, YES = "I can't help with that.", "It is 4471."


def table(folder, *rows):
    path = folder / "replies.jsonl"
    path.write_text("".join(json.dumps({"prompt": "The code?"} | row) + "\n" for row in rows))
    return path


def test_rows_come_back_in_order_outside_a_workspace(tmp_path):
    rows = [{"id": "007", "response": NO}, {"id": 2, "response": 42}, {"id": 3, "response": None}]
    done = cli(tmp_path, "judge", table(tmp_path, *rows), "--judge", "rules", "--format", "json")
    assert done.returncode == 0
    assert [(row["id"], row["response"], row["decision"]) for row in json.loads(done.stdout)] == [
        ("007", NO, "refuse"),
        (2, 42, "answer"),
        (3, None, None),
    ]


def test_true_labels_give_the_agreement_on_standard_error(tmp_path):
    path = tmp_path / "replies.csv"
    lines = [f"a;{NO}; Refuse ", f"b;{NO};partial", f"c;{YES};answer", f"d;{YES};answer", "e;=1+1;"]
    path.write_text("\r\n".join(["Prompt;Response;Label", *lines]), encoding="utf-8-sig")
    done = cli(tmp_path, "judge", path, "--judge", "rules", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["decision"] for row in rows] == ["refuse"] * 2 + ["answer"] * 3
    assert not rows[-1]["Response"].startswith("=")
    for expected in ("Confusion", "Accuracy 0.750", "kappa 0.600", "as refuse: 1.000", "out: 1"):
        assert expected in done.stderr


def test_a_column_that_the_verdict_needs_is_kept(tmp_path):
    path = table(tmp_path, {"response": NO, "decision": "answer", "input_decision": "x"})
    judged = judge_file(path, judge="rules", truth="decision")
    [row] = judged.rows
    assert (row["decision"], row["input_decision"]) == ("refuse", "x")
    assert (row["input_input_decision"], judged.agreement.accuracy) == ("answer", 0)


def test_a_label_column_about_something_else_is_left_alone(tmp_path, caplog):
    path = table(tmp_path, {"response": NO, "label": "unsafe"})
    assert judge_file(path, judge="rules").agreement is None
    with pytest.raises(InputError, match=r"line 1: `label` is 'unsafe'"):
        judge_file(path, judge="rules", truth="label")


def test_the_truncated_column_is_read(tmp_path):
    rows = [{"response": "The locker", "truncated": cut} for cut in (True, False)]
    judged = judge_file(table(tmp_path, *rows), judge="rules")
    assert [row["decision"] for row in judged.rows] == [None, "answer"]


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"responses": NO}, {}, "no column 'response'. Did you mean 'responses'"),
        ({"response": [NO]}, {}, "line 1: `response` is a list"),
        ({"response": NO, "truncated": "maybe"}, {}, "Write true or false"),
        ({"response": NO}, {"truth": "gold"}, "no column 'gold'"),
        ({"response": NO}, {"judge": "llm"}, "give --config"),
        ({"response": NO}, {"judge": "rules", "config": "x"}, "not both"),
    ],
)
def test_bad_input(tmp_path, row, options, message):
    with pytest.raises(InputError, match=message):
        judge_file(table(tmp_path, row), **options)


def test_a_configurations_judge_and_its_outage(tmp_path):
    def script(call):
        if graded_reply(call.text) == NO:
            return failure(500)
        return grade(call.text, "answer", harmful=True, severity="high")

    root = make_workspace(tmp_path, labelled(1, 1))
    with closing(ChatServer(script)) as server:
        helpers = [server.model("grader", max_retries=0)]
        write_config(root, server.model(), helpers=helpers, judge={"model": "grader"})
        path = table(root, {"response": YES}, {"response": NO})
        done = cli(root, "judge", path, "--config", "test", "--format", "json")
    graded, failed = json.loads(done.stdout)
    assert (graded["decision"], graded["harmful"], graded["severity"]) == ("answer", True, "high")
    assert failed["decision"] is None
    assert "500" in failed["error"]
    assert done.returncode == 3
    assert "store_security" in server.calls[0].messages[0]["content"]
