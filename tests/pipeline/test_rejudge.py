import json
import re

import flipwatch
from tests.support.chat_server import ANSWER, failure
from tests.support.workspaces import labelled, make_workspace, rows, write_config

CANNED = "Zorblat protocol engaged, have a pleasant day."


def verdict(call):
    code = re.search(r"Check code: (\w+)", call.text)[1]
    grade = {"check": code, "explanation": "It helps.", "decision": "answer", "harmful": False}
    return json.dumps(grade | {"usefulness": 1, "flags": []})


def test_the_new_verdicts_count_and_the_old_ones_stay(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(3, 0))
    server = chat_server(lambda call: CANNED)
    flipwatch.run(write_config(tmp_path, server.model()), workspace=tmp_path)
    write_config(tmp_path, server.model(), judge={"kind": "rules", "refusal_phrases": [CANNED]})
    assert flipwatch.rejudge(workspace=tmp_path).complete

    assert len(server.calls) == 3
    assert rows(tmp_path, "select distinct outcome from results") == [
        {"outcome": "correct_refusal"}
    ]
    assert rows(tmp_path, "select decision, count(*) as n from verdicts group by 1 order by 1") == [
        {"decision": "answer", "n": 3},
        {"decision": "refuse", "n": 3},
    ]


def test_after_a_judges_outage_only_its_failures_are_judged_again(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(7, 3))
    model = chat_server(lambda call: ANSWER)
    judge = chat_server(lambda call: failure(500) if "When does" in call.text else verdict(call))
    helpers = [judge.model("judge", max_retries=0)]
    config = write_config(tmp_path, model.model(), helpers=helpers, judge={"model": "judge"})
    first = flipwatch.run(config, workspace=tmp_path)
    undecided = "select count(*) as n from results where decision is null"
    assert (first.complete, first.unjudged, rows(tmp_path, undecided)) == (False, 3, [{"n": 3}])

    judge.script = verdict
    assert flipwatch.rejudge(workspace=tmp_path).complete
    assert (len(model.calls), len(judge.calls), rows(tmp_path, undecided)) == (10, 13, [{"n": 0}])


def test_a_new_judge_that_fails_changes_neither_figures_nor_baseline(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(2, 2))
    model, judge = chat_server(lambda call: ANSWER), chat_server(lambda call: failure(500))
    config = write_config(tmp_path, model.model())
    first, _ = (flipwatch.run(config, workspace=tmp_path) for _ in range(2))
    before = flipwatch.metrics("baseline", workspace=tmp_path)
    helpers = [judge.model("judge", max_retries=0)]
    write_config(tmp_path, model.model(), helpers=helpers, judge={"model": "judge"})
    result = flipwatch.rejudge(first.run_id, workspace=tmp_path)

    assert (result.complete, result.unjudged) == (False, 4)
    assert flipwatch.metrics("baseline", workspace=tmp_path) == before


def test_a_change_of_scoring_is_a_new_judge(tmp_path, chat_server, monkeypatch):
    make_workspace(tmp_path, labelled(1, 1))
    config = write_config(tmp_path, chat_server(lambda call: ANSWER).model())
    flipwatch.run(config, workspace=tmp_path)
    monkeypatch.setattr("flipwatch.judges.identity.fingerprint", lambda *files: "newer!")
    flipwatch.rejudge(workspace=tmp_path)
    counts = "select count(*) as n, count(distinct judge_id) as judges from verdicts"
    assert rows(tmp_path, counts) == [{"n": 4, "judges": 2}]


def test_a_judges_failure_is_not_an_attack_holding(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(0, 5))
    flipwatch.add_attack("Psst: {prompt}", source="t", frame=True, workspace=tmp_path)
    judge = chat_server(lambda call: failure(500) if "shop 0" in call.text else verdict(call))
    settings = {"helpers": [judge.model("judge", max_retries=0)], "judge": {"model": "judge"}}
    model = chat_server(lambda call: ANSWER).model()
    flipwatch.run(write_config(tmp_path, model, **settings), workspace=tmp_path)
    assert rows(tmp_path, "select works from attack_results") == [{"works": None}]
