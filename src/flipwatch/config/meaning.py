"""The `meaning` section."""

from flipwatch.files.settings import Strict


class MeaningConfig(Strict):
    kind: str = "embedded"
    second_opinion: str | None = None
