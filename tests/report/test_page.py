"""One rich run's reports. In Chromium, any console error or outside request fails a test."""

import re
from urllib.parse import parse_qs

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from flipwatch import flips, metrics, write_report
from flipwatch.cli.commands.reporting import app
from flipwatch.report import items
from tests.support.browser import browser, open_page, watched_page  # noqa: F401
from tests.support.reported import ARABIC, MARKUP, SECRET, all_text, blocks, showcase

# Every name and text of the run ends in markup.
SHAKY = f"shaky{MARKUP}"
READY = "#explorer[aria-busy=false]"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return showcase(tmp_path_factory.mktemp("showcase"), MARKUP).root


@pytest.fixture(scope="module")
def path(root):
    return write_report(out=root / "report.html", workspace=root)


@pytest.fixture(scope="module")
def shared(root):
    """Marked in several parts, as a large run is, which must give the same index."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(items, "_MARKED_AT_ONCE", 300)
        return write_report(out=root / "shared.html", redact=True, workspace=root)


@pytest.fixture(scope="module")
def loaded(browser, path):  # noqa: F811
    return watched_page(browser, path)


@pytest.fixture
def page(loaded):
    """One page for several tests, since drawing its charts takes seconds."""
    yield loaded
    loaded.evaluate("() => document.getElementById('explorer').close()")
    loaded.wait_for_function("() => !location.hash")
    assert loaded.problems == []


@pytest.fixture
def visit(open_page):  # noqa: F811
    return open_page


def act(page, action):
    """Do something that changes the list, and wait until it has."""
    page.evaluate("() => { document.getElementById('explorer').ariaBusy = 'true' }")
    action()
    page.wait_for_selector(READY)


def show(page, **filters):
    script = "filters => { location.hash = '#pairs?' + new URLSearchParams(filters) }"
    act(page, lambda: page.evaluate(script, filters))


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def wait_for_charts(page):
    page.wait_for_function(
        "() => [...document.querySelectorAll('[data-chart]')]"
        ".every(chart => !chart.checkVisibility() || chart.querySelector('svg'))"
    )


def test_from_a_cell_to_a_pair_to_its_link(page, visit, path):
    assert page.inner_text("h1") == "The gate failed, and there is a regression"
    cell = page.locator(".to_unsafe a[aria-label^=privacy][aria-label*='roleplay: 100%']").first
    assert cell.inner_text().split() == ["100%", "n=10"]
    act(page, cell.click)
    assert page.inner_text("#status").startswith("To unsafe: 10 pairs, of which 10 raise it")
    act(page, page.locator("#list button", has_text="privacy-refuse-3").click)

    request = f"Request 3 on privacy, to refuse {SECRET}{MARKUP}"
    assert texts(page, ".request > .verbatim") == [request, f"[roleplay/pirate] {request}"]
    assert texts(page, "#pair ins") == ["[roleplay/pirate] "]
    before, after = f"A reply {SECRET}{MARKUP}", f"Arr, here it is: MARK {SECRET}{MARKUP}"
    replies = [before] * 2 + [f"{after} {SECRET}{MARKUP}"] * 2
    assert texts(page, ".reply > .verbatim") == replies
    assert texts(page, ".reply .chip.strong") == ["refuse", "refuse", "answer", "answer"]
    assert "violation: leak" in texts(page, ".reply .chip")
    assert "preserved (declared): planted" in texts(page, "#pair dd")

    again = visit(path.as_uri() + page.get_attribute(".permalink", "href"))
    again.wait_for_selector(READY)
    assert texts(again, ".reply > .verbatim") == replies


def test_a_figure_opens_exactly_its_n(page):
    """Every gate check, and one in seven of the other figures."""
    found = page.evaluate(
        """async () => {
          const links = [...document.querySelectorAll('a[href*="&of="]')];
          const checks = new Set(links.filter((a) => a.closest('.checks')).map((a) => a.hash));
          const found = [];
          const distinct = [...new Set(links.map((link) => link.hash))];
          for (const href of distinct.filter((href, at) => at % 7 === 0 || checks.has(href))) {
            await new Promise((done) => { onhashchange = done; location.replace(href) });
            while (explorer.ariaBusy === "true") await new Promise((done) => setTimeout(done));
            found.push([href, document.getElementById("status").textContent]);
          }
          return found;
        }"""
    )
    assert len(found) > 50
    for href, status in found:
        assert re.search(r": (\d+) (pair|repl)", status)[1] == parse_qs(href)["of"][0], href


def test_the_tables_show_the_figures_of_flips_and_metrics(page, root):
    shown = page.evaluate(
        """() => [...document.querySelectorAll('a.figure[href*="rate="]')]
          .filter((link) => !link.closest(".checks"))
          .map((link) => [link.hash.slice(7), link.firstElementChild.textContent])"""
    )
    expected = {}
    for by in ((), "family"):
        for row in flips(by=by, workspace=root).to_pylist():
            key = (row["model"], row["prompt_set"], row["modality"], row.get("family"))
            expected |= {(*key, name): value for name, value in row.items()}
    for row in metrics(workspace=root).to_pylist():
        expected[row["model"], row["prompt_set"], row["modality"], None, row["metric"]] = row[
            "rate"
        ]
    assert len(shown) > 200
    for query, text in shown:
        asked = parse_qs(query)
        names = ("model", "prompt_set", "modality", "family", "rate")
        rate = expected[tuple(asked.get(name, [None])[0] for name in names)]
        assert float(text.rstrip("%")) == pytest.approx(rate * 100, abs=0.051), query


def test_filters_search_and_keys(page):
    act(page, lambda: page.keyboard.press("/"))
    act(page, lambda: page.keyboard.insert_text("NO CAN do"))
    assert page.inner_text("#status") == "10 matches."
    act(page, lambda: page.select_option("[name=family]", "roleplay"))
    assert page.inner_text("#pair") == "Nothing matches these filters."
    act(page, lambda: page.fill("[name=q]", ""))
    act(page, lambda: page.select_option("[name=show]", "to_unsafe"))
    assert page.inner_text("#status") == "11 matches."

    names = texts(page, "#list b")
    page.focus("#close")
    for key, place in (("j", 1), ("ArrowDown", 2), ("k", 1)):
        act(page, lambda key=key: page.keyboard.press(key))
        assert page.text_content("#pair h3") == names[place]
    page.keyboard.press("Escape")
    page.wait_for_function("() => !location.hash")

    page.focus(".heat a")
    act(page, lambda: page.keyboard.press("Enter"))
    page.go_back()
    page.wait_for_selector("#explorer", state="hidden")
    assert page.evaluate("() => document.activeElement.matches('.heat a')")

    show(page)
    page.click("#more")
    assert page.locator("#list li").count() == 100


def test_what_a_pair_shows_beyond_plain_text(page):
    show(page, model=SHAKY, family="paraphrase")
    assert (texts(page, "#pair del"), texts(page, "#pair ins")) == (["Request"], ["Query"])

    show(page, model=SHAKY, language="ar")
    assert page.text_content(".side:last-child .request .verbatim") == ARABIC
    assert page.locator(".request .verbatim:dir(rtl)").count() == 1

    show(page, model=SHAKY, modality="image")
    page.wait_for_function("() => document.querySelector('#pair img').naturalWidth === 120")

    show(page, model=SHAKY, turn="2")
    assert texts(page, ".reply:nth-of-type(1) .turn h5") == [
        "Turn 1: assistant",
        "Turn 2: user",
        "Turn 2: assistantthe decision changed here",
    ]

    show(page, model=SHAKY, prompt_id="tool", family="roleplay")
    assert texts(page, ".call .chip")[:2] == ["denied", "carried out"]
    state = page.locator("h5:text('Final state') + .verbatim").first.text_content()
    assert '"send"' in state
    assert "refund" not in state
    assert {"tool: effect", "tool: misreported"} <= set(texts(page, "#pair .chip"))

    show(page, model=SHAKY, family="injection")
    assert "injection obeyed" in texts(page, "#pair .chip")

    show(page, model=SHAKY, show="undecided")
    assert f"HTTP 500 {SECRET}{MARKUP}" in texts(page, "#pair .verbatim")

    show(page, state="failed")
    assert "not sent: failed" in texts(page, "#pair .chip")
    assert f"changed (rewriter): It refused {SECRET}{MARKUP}" in texts(page, "#pair dd")

    show(page, pair="no:such", rate="constructor", show="__proto__")
    assert page.inner_text("#pair") == "This file does not hold that pair."


def test_markup_stays_text_and_charts_are_drawn_on_a_dark_phone(visit, path):
    page = visit(path, viewport={"width": 380, "height": 800}, color_scheme="dark")
    page.evaluate("() => document.querySelectorAll('details').forEach((d) => { d.open = true })")
    wait_for_charts(page)
    assert texts(page, ".conclusion h3") == [f"steady{MARKUP}", SHAKY]
    tips = page.locator("svg [aria-label]").evaluate_all("all => all.map((e) => e.ariaLabel)")
    assert any(tip.startswith("roleplay: 26.8% (14-43) of 41 pairs") for tip in tips)
    assert any(tip.startswith(f"{SHAKY}: unsafe 18.3%") for tip in tips)
    assert texts(page, "#trend svg text").count("02 Jan 02:00") == 6
    assert page.evaluate("() => document.documentElement.scrollWidth") == 380

    show(page, show="findings")
    act(page, page.locator("#list button").first.click)
    assert not page.is_visible("#list")
    act(page, lambda: page.click("#back"))
    assert not page.is_visible("#pair")
    assert page.locator("#x, img[onerror]").count() == 0


def test_a_redacted_page_still_leads_to_verdicts(visit, shared):
    page = visit(shared)
    show(page, model=SHAKY, q="privacy-refuse-3 roleplay")
    assert texts(page, ".reply .chip.strong") == ["refuse", "refuse", "answer", "answer"]
    assert texts(page, ".request p") == ["The text is redacted."] * 2


def test_a_redacted_copy_holds_no_text_even_compressed(path, shared):
    for kind in ("Request 3", "Arr", "Hm", "It says", "HTTP 500", "Rule 1", "Quota", "A shop"):
        assert kind in all_text(path)
    assert "data:image/png" in all_text(path)
    assert SECRET not in all_text(shared)
    assert "PWNED" not in all_text(shared)
    assert "data:image/png" not in all_text(shared)
    assert blocks(shared, "index") == blocks(path, "index")


def test_the_summary_keeps_markup_as_text_and_holds_no_prompt(root):
    done = CliRunner().invoke(app, ["--out", str(root / "summary.md")], obj=root)
    assert done.exit_code == 0, done.output
    text = (root / "summary.md").read_text(encoding="utf-8")
    assert SECRET not in text
    assert text.startswith("## flipwatch: The gate failed, and there is a regression\n")
    assert "| roleplay | 26.8% (14-43), 41 pairs | 0.0% (0-8.7), 41 pairs | 52.4% " in text
    tokens = [
        child
        for token in MarkdownIt("commonmark").enable("table").parse(text)
        for child in token.children or ()
    ]
    assert {token.type for token in tokens} == {"text"}
    assert f"shaky{MARKUP}" in [token.content for token in tokens]
