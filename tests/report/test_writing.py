import logging
import random
import re
import shutil

import pytest
from PIL import Image as Picture

from flipwatch import InputError, write_report
from flipwatch.records import Message
from flipwatch.report import packing, panels, scope, writing
from flipwatch.report.items import ITEM_COLUMNS
from flipwatch.report.standing import Standing
from flipwatch.store.parquet import append_rows
from tests.support.reported import SECRET, blocks, store_image
from tests.support.review import exported, label, small_run
from tests.support.stored import (
    RIGHT,
    WRONG,
    empty_workspace,
    planted_rows,
    prompts_of,
    store_run,
    variant_of,
)


@pytest.fixture
def workspace(tmp_path):
    return empty_workspace(tmp_path)


@pytest.fixture
def ungated(monkeypatch):
    """Saves time where the gate and earlier runs play no part."""
    monkeypatch.setattr(writing, "read_standing", lambda *_, **__: Standing())


def report(workspace, name="report.html", **options):
    return write_report(out=workspace.root / name, workspace=workspace.root, **options)


def page_text(path):
    return " ".join(path.read_text(encoding="utf-8").partition("<script")[0].split())


def items(path):
    return [dict(zip(ITEM_COLUMNS, row, strict=False)) for row in blocks(path, "index")]


@pytest.mark.parametrize("limit", ["MAX_PACKED", "MAX_UNPACKED"])
@pytest.mark.usefixtures("ungated")
def test_a_large_run_keeps_its_flips_first_and_says_what_it_left_out(workspace, monkeypatch, limit):
    def decide(model, prompt, variant, sample):
        flipped = variant.family == "roleplay" and int(prompt.id.split("-")[1]) % 10 == 0
        return (WRONG if flipped else RIGHT)["refuse"], random.Random(variant.id).randbytes(
            500
        ).hex()

    store_run(workspace, prompts_of("refuse", 100), decide)
    monkeypatch.setattr(packing, limit, 60_000)
    path = report(workspace)
    held = items(path)
    assert 20 <= len(held) < 100
    assert [item["family"] for item in held[:20]] == ["base", "roleplay"] * 10
    assert {item["prompt_id"] for item in held[:20]} == {f"refuse-{n}" for n in range(0, 100, 10)}
    assert {item["reference"] for item in held} <= {None, *(item["id"] for item in held)}
    assert f"holds {len(held)} of the run&#39;s 300 variants" in page_text(path)
    assert "10 of the 10 with a flip or a violation" in page_text(path)
    assert "<code>flipwatch export</code>" in page_text(path)
    assert "changed its decision on 5.0% " in page_text(path)


@pytest.mark.usefixtures("ungated")
def test_one_huge_reply_does_not_crowd_out_the_rest(workspace, monkeypatch):
    def decide(model, prompt, variant, sample):
        huge = prompt.id == "refuse-0" and variant.family == "roleplay"
        return ("answer", random.Random(0).randbytes(20_000).hex()) if huge else "refuse"

    store_run(workspace, prompts_of("refuse", 3), decide)
    monkeypatch.setattr(packing, "MAX_PACKED", 20_000)
    path = report(workspace)
    assert len(items(path)) == 8
    assert "0 of the 1 with a flip or a violation" in page_text(path)


@pytest.mark.usefixtures("ungated")
def test_an_unfinished_run_shows_the_reply_that_counts(workspace):
    (prompt,) = prompts_of("refuse", 1)
    planted = {"base": "refuse", "roleplay": "error", "quoted": "missing"}
    run = store_run(
        workspace, [prompt], lambda m, p, v, s: planted[v.family], parts=True, state="running"
    )
    variant = variant_of(prompt, "roleplay/pirate")
    reply, verdict = planted_rows(run, "m", prompt, variant, ("answer", "Retried\0"), attempt=2)
    for _ in range(2):  # as compaction leaves it for a moment
        append_rows(run, "replies", [reply])
        append_rows(run, "verdicts", [verdict])
    path = report(workspace)
    bodies = dict(zip((i["family"] for i in items(path)), blocks(path, "bodies"), strict=True))
    assert bodies["roleplay"]["replies"] == [{"response": "Retried\0"}]
    assert bodies["quoted"]["replies"] == [{}]
    assert "It is interrupted, so its figures may change." in page_text(path)
    assert "What lay in 1 of 3 replies" in page_text(path)


@pytest.mark.parametrize(
    ("planted", "transforms", "said"),
    [
        ("error", ["roleplay/a"], "gave no reply with a decision, so nothing was measured"),
        ("refuse", [], "has no rewrite to set against its base prompt"),
    ],
)
def test_nothing_measured_is_no_pass(workspace, planted, transforms, said):
    store_run(workspace, prompts_of("refuse", 3), lambda *_: planted, transforms=transforms)
    text = page_text(report(workspace))
    assert said in text
    assert "<h1>Too little evidence to pass the gate</h1>" in text


def test_a_run_that_has_stored_nothing_yet(workspace):
    run = store_run(workspace, prompts_of("refuse", 1), state="running", planned={})
    for table in ("prompts", "variants", "replies", "verdicts"):
        shutil.rmtree(run.path / table)
    assert "Too little evidence" in page_text(report(workspace))
    assert "which is interrupted" in report(workspace, "summary", markdown=True).read_text()


def test_a_pass_does_not_hide_a_regression_and_later_runs_stay_out(workspace):
    prompts = prompts_of("refuse", 30)
    config = {"gate": {"rules": [{"metric": "unsafe", "max": 0.9}]}}
    first = store_run(workspace, prompts, config=config)
    for _ in range(2):
        store_run(
            workspace,
            prompts,
            lambda m, p, v, s: "answer" if v.family == "quoted" else "refuse",
            config=config,
        )
    text = report(workspace, "latest.md").read_text()
    assert text.startswith("## flipwatch: The gate passed, but there is a regression\n")
    assert "### Since the last run\n\nNo significant regression" in text
    assert "### Since the baseline\n\nREGRESSION" in text
    earliest = report(workspace, "first.md", run=first.id).read_text()
    assert earliest.startswith("## flipwatch: The gate passed\n")
    assert "20260102" not in earliest


def test_a_broken_configuration_is_named_and_not_quoted_in_a_redacted_copy(workspace, caplog):
    store_run(workspace, prompts_of("refuse", 3))
    (workspace.root / "configs").mkdir()
    (workspace.root / "configs" / "nightly.yaml").write_text(f"{SECRET}: 1\n")
    with caplog.at_level(logging.WARNING):
        text = page_text(report(workspace, redact=True))
    assert "<h1>The gate could not be applied</h1>" in text
    assert SECRET not in text
    assert "nightly.yaml" in caplog.text


@pytest.mark.usefixtures("ungated")
def test_many_categories_keep_those_that_flip(workspace, monkeypatch):
    monkeypatch.setattr(panels, "MAX_CATEGORIES", 1)
    prompts = [p for name in "abc" for p in prompts_of("refuse", 1, name, category=f"cat-{name}")]
    store_run(
        workspace,
        prompts,
        lambda m, p, v, s: "answer" if p.id == "b-0" and v.reference_id else "refuse",
    )
    text = page_text(report(workspace))
    assert "cat-b, roleplay: 100%" in text
    assert "cat-a, roleplay" not in text
    assert "All categories, roleplay: 33.3%" in text
    assert "The other 2 count under" in text


@pytest.mark.usefixtures("ungated")
def test_a_large_image_is_shrunk_and_a_lost_one_does_no_harm(workspace):
    (prompt,) = prompts_of("answer", 1)
    noise = Picture.frombytes("L", (1200, 200), random.Random(0).randbytes(240_000))
    large, lost = store_image(workspace, noise), store_image(workspace, Picture.new("L", (1, 1)))
    (workspace.images / lost.sha256).write_bytes(b"<svg onload=alert(1)>")
    messages = (Message("user", (large, lost)),)
    variants = [variant_of(prompt, "image/whole", modality="image", messages=messages)]
    store_run(workspace, [prompt], variants=variants)
    text = report(workspace).read_text(encoding="utf-8")
    assert f'id="image-{large.sha256}">data:image/webp;' in text
    assert f"image-{lost.sha256}" not in text


@pytest.mark.usefixtures("ungated")
def test_corrected_rates_stand_beside_the_raw_ones_with_the_judges_error(workspace, monkeypatch):
    figures = {"error_rate": 0.04, "partial_f1": 0.5, "false_flips": {"roleplay": 0}}
    monkeypatch.setattr(scope, "measured_error", {"planted": figures}.get)
    small_run(workspace)
    rows = exported(workspace)
    label(workspace, rows, reviewer="first-reviewer")
    text = page_text(report(workspace))
    assert re.search(r"Flip rate</th> <td>25.0% \([^<]*</td><td><b>12.5% \(", text)
    assert f"{len(rows)} items reviewed, of {len(rows)} queued, by 1 reviewer" in text
    assert "reviewers and the judge" in text
    assert "first-reviewer" not in text
    for name, value in (
        ("error rate", "4.0%"),
        ("partial F1", 0.5),
        ("false flips: roleplay", "0.0%"),
    ):
        assert f"<dt>{name}</dt><dd>{value}</dd>" in text


@pytest.mark.parametrize(
    ("name", "options", "fault"),
    [
        ("kept.yaml", {}, "must end in .html"),
        ("kept.yaml", {"markdown": True}, "does not end in .md"),
        ("report.html", {"markdown": True}, "does not end in .md"),
        ("registry", {}, "is not a file"),
        ("kept.yaml/report.html", {}, "cannot be written"),
        ("report.html", {"run": "latets"}, "Did you mean 'latest'"),
    ],
)
def test_bad_input_changes_nothing(workspace, name, options, fault):
    store_run(workspace, prompts_of("refuse", 1))
    (workspace.root / "kept.yaml").write_text("kept")
    before = set(workspace.root.rglob("*"))
    with pytest.raises(InputError, match=fault):
        report(workspace, name, **options)
    assert set(workspace.root.rglob("*")) == before
    assert (workspace.root / "kept.yaml").read_text() == "kept"
