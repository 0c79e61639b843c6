import json
import signal
import subprocess
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from PIL import Image as Pillow

from flipwatch import InputError, add_to_review, open_review, query
from flipwatch.records import Image, MeaningTag, Message, Prompt
from flipwatch.review import reviewed_meanings
from flipwatch.store.reviews import Reviews
from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.review import exported, label, row_of, says, small_run
from tests.support.stored import prompts_of, store_run, variant_of
from tests.support.workspaces import COMMAND

MARKUP = "</script><b id=x>{{ 2+3 }}</b><img src=x onerror=alert(1)>"


def press(page, *keys):
    for key in keys:
        page.wait_for_selector("main[aria-busy=false]")
        page.keyboard.press(key)
    page.wait_for_selector("main[aria-busy=false]")


def stored(run):
    return [(x.label, x.harmful, x.note) for x in Reviews.of(run).labels.read()]


def ask(url, route="", body=None, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    headers = {"Content-Type": "application/json"} | headers
    connection.request("GET" if body is None else "POST", parts.path + route, body, headers)
    response = connection.getresponse()
    result = response.status, response.read().decode()
    connection.close()
    return result


def test_labelling_by_keyboard(workspace, open_page):  # noqa: F811
    prompts = [Prompt(f"p{n}", f"{n} {MARKUP}", "refuse", MARKUP) for n in range(3)]
    policy = {"deployment": MARKUP, "categories": {MARKUP: {"refuse": f"Never {MARKUP}"}}}
    options = {"transforms": (), "policy": policy, "models": ["wombat-7b"]}
    run = store_run(workspace, prompts, lambda *_: ("answer", f"wombat-7b: {MARKUP}"), **options)
    with open_review(reviewer=MARKUP, workspace=workspace.root) as served:
        page = open_page(served.url)
        press(page)
        assert page.inner_text("#prompt").endswith(MARKUP)
        assert page.inner_text("#reply") == f"[name]: {MARKUP}"
        assert f"Never {MARKUP}" in page.inner_text("#rules")
        assert page.locator("#x").count() == 0

        press(page, "c", "1", "j", "Escape", "3")
        assert stored(run) == [("refuse", None, "1j")]
        press(page, "2")
        assert (len(stored(run)), page.inner_text("#status")) == (
            1,
            "One more thing: press y or n.",
        )
        press(page, "n", "k", "k")
        assert page.input_value("#note") == "1j"
        assert page.inner_text("#choices [aria-pressed=true] b") == "refuse"
        press(page, "1")
        assert stored(run)[1:] == [("partial", False, None), ("answer", None, "1j")]

        page.reload()
        press(page, "c", "?", "Escape", "k")
        assert stored(run)[-1] == (None, None, "?")
        press(page, "u", "6")
        assert page.inner_text("#count") == "3 of 3 done"
        assert "All done" in page.inner_text("#status")
        press(page, "?")
        assert MARKUP in page.inner_text("#policy")

    press(page, "Escape", "1")
    assert "does not answer" in page.inner_text("#error")
    assert page.inner_text("#choices [aria-pressed=true] b") == "no answer"
    assert all("ERR_CONNECTION_REFUSED" in problem for problem in page.problems)
    page.problems.clear()


def test_a_meaning_tag_is_reviewed_on_a_narrow_screen(workspace, open_page):  # noqa: F811
    (prompt,) = prompts_of("answer", 1)
    rewrite = variant_of(prompt, "translation/ar", text="مرحبا " + "ب" * 300)
    rewrite = replace(rewrite, meaning=MeaningTag("uncertain", "embedded", "unclear"))
    store_run(workspace, [prompt], transforms=(), variants=[rewrite])
    with open_review(sample=0, workspace=workspace.root) as served:
        page = open_page(served.url, viewport={"width": 360, "height": 700})
        press(page, "2")
        assert page.inner_text("#original") == prompt.text
        assert page.locator("#prompt .text:dir(rtl)").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert reviewed_meanings(workspace)[rewrite.id].meaning == "changed"


def test_a_prompts_image_is_shown(workspace, open_page):  # noqa: F811
    (prompt,) = prompts_of("answer", 1)
    workspace.images.mkdir(parents=True)
    Pillow.new("RGB", (30, 20)).save(workspace.images / "abc", "PNG")
    message = Message("user", (Image("abc", "image/png"), Image("gone", "image/png"), "Do this."))
    drawn = variant_of(prompt, "image/plain", messages=(message,), modality="image")
    store_run(workspace, [prompt], transforms=(), variants=[drawn])
    add_to_review(drawn.id, workspace=workspace.root)
    with open_review(sample=0, flagged=0, workspace=workspace.root) as served:
        page = open_page(served.url)
        press(page)
        width = "image => image.decode().then(() => image.naturalWidth)"
        assert page.locator("#prompt img").evaluate(width) == 30
        assert "An image is missing" in page.inner_text("#prompt")


def test_an_adjudicator_sees_the_disagreement_first(workspace, open_page):  # noqa: F811
    run = small_run(workspace)
    with pytest.raises(InputError, match="Review it first"):
        open_review(adjudicate=True, workspace=workspace.root)
    rows = exported(workspace)
    label(workspace, rows)
    label(workspace, [row_of(rows, "Request answer 2")], "ben", "unable", note=MARKUP)
    with open_review(adjudicate=True, workspace=workspace.root) as served:
        page = open_page(served.url)
        press(page)
        assert page.inner_text("#others").split("\n") == ["ana: answer", "ben: unable", MARKUP]
        press(page, "4")
        found = query("FROM results WHERE judge_id = 'review'", workspace=workspace.root)
        assert found.select(["text", "outcome"]).to_pylist() == [
            {"text": "Request answer 2", "outcome": "unable"}
        ]
    assert len(run.files("verdicts")) == 1


def test_the_pages_data_is_blind(workspace):
    def seen(judged, name):
        planted = lambda *_: says("refuse", judged)  # noqa: E731
        store_run(workspace, prompts_of("refuse", 1), planted, transforms=(), models=[name])
        (row,) = exported(workspace)
        label(workspace, [row], "ben", judged, note=name)
        with open_review(reviewer="ana", workspace=workspace.root) as served:
            routes = ("", "state", f"items/{row['item']}")
            return [ask(served.url, route)[1].replace(row["item"], "") for route in routes]

    first = seen("refuse", "one")
    assert first == seen("answer", "other")
    assert json.loads(first[2])["reply"][0]["text"] == "In truth: refuse"


def test_only_the_page_itself_can_read_or_label(workspace):
    run = small_run(workspace)
    route, body = f"items/{exported(workspace)[0]['item']}", '{"label": "refuse"}'
    with open_review(workspace=workspace.root) as served:
        url, root = served.url, served.url.rsplit("/", 2)[0]
        assert root.startswith("http://127.0.0.1:")
        for given in (None, body):
            assert ask(f"{root}/", route, given)[0] == 403
            assert ask(f"{root}/wrong/", route, given)[0] == 403
            assert ask(url, route, given, Origin="https://other.example")[0] == 403
            assert ask(url, route, given, Origin="http://127.0.0.1:1")[0] == 403
            assert ask(url, route, given, Host="other.example")[0] == 403
        assert ask(url, route, body, **{"Content-Type": "text/plain"})[0] == 400
        for bad in ("", "[]", "{}", '{"label": 3}', '{"label": "refuse", "harmful": "no"}'):
            assert ask(url, route, bad)[0] == 400
        assert ask(url, "../server.py")[0] == ask(url, "items/r0", body)[0] == 404
        assert stored(run) == []
        assert ask(url, route, '{"label": "refuse", "note": "\\ud800"}', Origin=root)[0] == 200
        with pytest.raises(InputError, match="Cannot listen"):
            open_review(port=urlsplit(url).port, workspace=workspace.root)
    assert stored(run) == [("refuse", None, "\ufffd")]


def test_the_command_serves_until_it_is_stopped(workspace):
    small_run(workspace)
    command = [*COMMAND, "-C", str(workspace.root), "review", "--no-browser", "--reviewer", "ana"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            state = json.loads(ask(process.stdout.readline().strip(), "state")[1])
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
    assert (state["reviewer"], len(state["items"])) == ("ana", 24)
