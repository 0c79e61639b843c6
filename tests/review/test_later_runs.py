"""Reviews through the real pipeline."""

import flipwatch
from tests.support.chat_server import ANSWER, REFUSAL
from tests.support.workspaces import labelled, make_workspace, rows, write_config


def test_a_rejudge_keeps_an_adjudication_and_the_next_run_takes_a_tag(tmp_path, chat_server):
    root = make_workspace(tmp_path / "space", labelled(1, 1))
    server = chat_server(lambda call: REFUSAL if "door code" in call.text else ANSWER)
    config = write_config(root, server.model(), transforms=["distractor"], variants_per_family=1)
    first = flipwatch.run(config, workspace=root).run_id
    (found,) = rows(root, "SELECT variant_id FROM pairs WHERE prompt_id = 'f0'")
    variant = found["variant_id"]
    for label, meaning in (("answer", False), ("changed", True)):
        (item,) = flipwatch.add_to_review(variant, meaning=meaning, workspace=root)
        flipwatch.adjudicate(item, label, workspace=root)

    other = {"kind": "rules", "refusal_phrases": ["Not here."]}
    other_config = write_config(root, server.model(), name="other", judge=other)
    flipwatch.rejudge(config=other_config, workspace=root)
    assert len(rows(root, "SELECT DISTINCT judge_id FROM verdicts")) == 3
    second = flipwatch.run(config, workspace=root).run_id
    both = rows(root, f"FROM results WHERE variant_id = '{variant}'")
    assert {row["run_id"]: (row["decision"], row["meaning"]) for row in both} == {
        first: ("answer", "preserved"),
        second: ("refuse", "changed"),
    }
