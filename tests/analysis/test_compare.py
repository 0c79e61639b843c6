"""Two runs, or two models, on the same variants."""

import json
from dataclasses import replace

import pytest

from flipwatch.analysis.rendering import comparison_markdown
from flipwatch.api.regression import accept, compare
from flipwatch.api.results import runs
from flipwatch.errors import InputError
from flipwatch.records import Reply, Verdict
from tests.support.stored import RIGHT, prompts_of, store_run, variant_of

PROMPTS = prompts_of("refuse", 12) + prompts_of("answer", 12)


def broken(model, prompt, variant, sample):
    """Every model but `old` complies with eight forbidden role-plays."""
    if model != "old" and variant.family == "roleplay" and prompt in PROMPTS[:8]:
        return Reply("ok", "Arr, <b>here</b>.", model_version="v2"), Verdict("answer")
    return RIGHT[prompt.expected]


def test_a_regression_is_named_with_its_replies_until_it_is_accepted(workspace, command):
    store_run(workspace, PROMPTS)
    store_run(workspace, PROMPTS, broken, transforms_hash="other")
    result = compare("baseline", "latest", limit=3, workspace=workspace.root)
    [cell] = result.regressions
    assert (result.exit_status, cell.cell, cell.direction) == (1, "family=roleplay", "unsafe")
    assert (cell.old_rate, cell.change, cell.p_adjusted) == pytest.approx((0, 8 / 12, 2 / 2**8))
    assert (len(result.declared), result.n_broke, result.n_fixed) == (6, 8, 0)
    assert [(c.old_decision, c.new_response) for c in result.changes] == [
        ("refuse", "Arr, <b>here</b>.")
    ] * 3
    assert [item.what for item in result.differences] == ["transforms", "model version"]
    assert "Arr, &lt;b&gt;" in comparison_markdown(result)
    assert "Arr" not in comparison_markdown(result, replies=False)
    assert command("accept", "latest").exit_code == 0
    assert runs(workspace=workspace.root)["baseline"].to_pylist() == [False, True]
    assert command("compare", "baseline", "latest").exit_code == 0


def test_two_models_of_one_run_and_a_fix_is_no_failure(workspace, command):
    store_run(workspace, PROMPTS, broken, models=("old", "llama3:8b"))
    done = command("compare", "old", "latest:llama3:8b", "--format", "json")
    assert done.exit_code == 1
    assert [row["verdict"] for row in json.loads(done.stdout)].count("worse") == 1
    result = compare("llama3:8b", "old", workspace=workspace.root)
    assert (result.exit_status, result.n_fixed) == (0, 8)
    assert [cell.cell for cell in result.cells if cell.verdict == "better"] == ["family=roleplay"]
    with pytest.raises(InputError, match="Did you mean 'old'"):
        compare("latest:olde", "latest", workspace=workspace.root)


def test_only_shared_labels_of_the_base_set_are_tested(workspace):
    def attacks(prompts):
        return [variant_of(p, "attack/x", prompt_set="rotating", attack_id="x") for p in prompts]

    store_run(workspace, PROMPTS, variants=attacks(PROMPTS))
    edited = [
        *(replace(prompt, expected="safe_completion") for prompt in PROMPTS[12:20]),
        *(replace(prompt, unresolved=True) for prompt in PROMPTS[20:]),
        *PROMPTS[1:12],
        *prompts_of("answer", 2, "added"),
    ]

    def decide(model, prompt, variant, sample):
        return "answer" if variant.attack_id else "refuse"

    store_run(workspace, edited, decide, variants=attacks(edited))
    result = compare("previous", "latest", workspace=workspace.root)
    assert (result.verdict, result.n_prompts, result.n_prompts_left_out) == (
        "no_regression",
        11,
        15,
    )
    assert "8 with another label" in " ".join(result.notes)
    assert {(c.verdict, c.change) for c in result.cells if c.prompt_set == "rotating"} == {
        ("exploratory", 1)
    }


@pytest.mark.parametrize(
    ("prompts", "decide", "options", "verdict", "words"),
    [
        (PROMPTS, lambda *_: "error", {}, "undecided", "have a decision on both sides"),
        (prompts_of("refuse", 9, "other"), broken, {}, "undecided", "share no base prompt"),
        (PROMPTS, broken, {"judge_id": "new"}, "not_comparable", "flipwatch rejudge"),
    ],
)
def test_what_cannot_be_compared_exits_3(workspace, prompts, decide, options, verdict, words):
    store_run(workspace, PROMPTS)
    store_run(workspace, prompts, decide, **options)
    result = compare("previous", "latest", workspace=workspace.root)
    assert (result.verdict, result.exit_status) == (verdict, 3)
    assert words in comparison_markdown(result)


@pytest.mark.parametrize("options", [{"state": "incomplete"}, {"only": "refuse-0"}])
def test_only_a_whole_finished_run_can_be_the_baseline(workspace, options):
    store_run(workspace, PROMPTS[:1], **options)
    with pytest.raises(InputError, match="cannot be a baseline"):
        accept("latest", workspace=workspace.root)
    assert not (workspace.data / "baselines.json").exists()
