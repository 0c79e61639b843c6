"""Real Chromium for tests of pages. Import both fixtures: `browser` and `open_page`."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright is up, its thread cannot call `asyncio.run`."""
    if find_chromium() is None:
        pytest.skip("No chromium on PATH. Install it to test the pages: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        started = launch(playwright)
        yield started
        started.close()


def _is_own(url, page_url):
    asked, own = urlsplit(url), urlsplit(page_url)
    if own.scheme == "file":
        return (asked.scheme, asked.path) == ("file", own.path)
    return (asked.scheme, asked.netloc) == (own.scheme, own.netloc)


def watched_page(browser, target, **options):
    """A page on a file or an address, whose `problems` list its errors and foreign requests.

    A foreign request is stopped before it leaves. `options` go to Playwright's `new_context`.
    """
    url = target.as_uri() if isinstance(target, Path) else target
    context = browser.new_context(**options)
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.problems = problems = []

    def stop(route):
        problems.append(f"request to {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error":
            problems.append(f"console: {message.text}")

    def dismiss(dialog):
        problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    context.route(lambda asked: not _is_own(asked, url), stop)
    page.on("console", note)
    page.on("dialog", dismiss)
    page.on("pageerror", lambda error: problems.append(f"exception: {error}"))
    page.goto(url)
    return page


@pytest.fixture
def open_page(browser):
    """`open_page(path or address, **options)`. What is left in `page.problems` fails the test."""
    pages = []

    def start(target, **options):
        pages.append(watched_page(browser, target, **options))
        return pages[-1]

    yield start
    for page in pages:
        page.context.close()
    assert [problem for page in pages for problem in page.problems] == []
