"""One run as a self-contained page, or as a Markdown summary."""

from flipwatch.report.writing import write_report

__all__ = ["write_report"]
