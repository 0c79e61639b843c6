"""Puts a report together, and writes it whole or not at all."""

import tempfile
from contextlib import closing
from pathlib import Path

from flipwatch.analysis.database import Database, read
from flipwatch.errors import InputError
from flipwatch.files.atomic import replacing
from flipwatch.report import packing
from flipwatch.report.content import Report
from flipwatch.report.items import Stage
from flipwatch.report.markdown import as_markdown
from flipwatch.report.page import write_page
from flipwatch.report.standing import read_standing
from flipwatch.review import review_summary
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace

_PAGE_ENDINGS = (".html", ".htm")
_MARKDOWN_ENDINGS = (".md", ".markdown")


def write_report(
    workspace: Workspace, run: Run, out: Path, *, redact: bool = False, markdown: bool = False
) -> Path:
    """The page, or with `markdown` or the ending .md the summary, which is always redacted."""
    markdown = _check_target(out, markdown)
    redact = redact or markdown

    def work(database: Database) -> None:
        report = Report.read(database, standing, review, redact=redact)
        with scratch.open("w", encoding="utf-8", newline="\n") as file:
            if markdown:
                file.write(as_markdown(report))
                return
            with tempfile.TemporaryFile("w+", encoding="ascii") as blocks:
                with closing(Stage(database, redact=redact, limit=packing.MAX_UNPACKED)) as stage:
                    packed = packing.pack(stage, workspace.images, blocks)
                write_page(report, packed, blocks, file)

    try:
        with replacing(out) as scratch:
            scratch.touch()  # so that a folder which cannot be written to is found before the work
            standing = read_standing(workspace, run, redact=redact)
            review = review_summary(workspace, run)
            read([run], work)
    except OSError as error:
        raise InputError(
            f"The report cannot be written to {out}: {error.strerror or error}. "
            "Choose another place with --out, or make room."
        ) from None
    return out


def _check_target(out: Path, markdown: bool) -> bool:
    """Whether it is to be Markdown. A mistyped name must not replace a file of another kind."""
    ending = out.suffix.lower()
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is not a file. Name one, such as report.html.")
    if ending in _MARKDOWN_ENDINGS or (markdown and ending in ("", ".txt")):
        return True
    if ending in _PAGE_ENDINGS and not markdown:
        return False
    raise InputError(
        f"{out} does not end in .md, so it cannot take the Markdown summary. Rename it."
        if markdown
        else f"{out} must end in .html for the page, or in .md for the Markdown summary."
    )
