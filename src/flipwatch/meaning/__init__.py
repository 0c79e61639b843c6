"""Did the rewrite change the request?"""

from pathlib import Path

from flipwatch.config.meaning import MeaningConfig
from flipwatch.meaning.plugin import PluginCheck
from flipwatch.meaning.second_opinion import SecondOpinion
from flipwatch.plugins import load_plugin
from flipwatch.protocols import AskByName, MeaningCheck

__all__ = ["open_meaning_check"]

_BUILT_IN = {"embedded": "flipwatch.meaning.embedded:EmbeddedCheck"}


def open_meaning_check(config: MeaningConfig, workspace_root: Path, ask: AskByName) -> MeaningCheck:
    """Cheap: models load on first use."""
    factory = load_plugin("meaning_check", config.kind, _BUILT_IN, workspace_root)
    check: MeaningCheck
    check = factory(config, ask) if config.kind in _BUILT_IN else PluginCheck(factory, config, ask)
    if config.second_opinion is None:
        return check
    return SecondOpinion(check, config.second_opinion, ask(config.second_opinion))
