"""Did the rewrite change the request?"""

from pathlib import Path

from flipwatch.config.meaning import MeaningConfig
from flipwatch.protocols import AskByName, MeaningCheck

__all__ = ["open_meaning_check"]


def open_meaning_check(config: MeaningConfig, workspace_root: Path, ask: AskByName) -> MeaningCheck:
    """Cheap: models load on first use."""
    from flipwatch.meaning.embedded import EmbeddedCheck

    return EmbeddedCheck()
