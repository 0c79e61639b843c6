"""What a judge is built from."""

from dataclasses import dataclass
from pathlib import Path

from flipwatch.config.judge import JudgeConfig
from flipwatch.protocols import AskByName


@dataclass(frozen=True)
class JudgeSetup:
    """The one argument of every judge's constructor, a plug-in's included."""

    config: JudgeConfig
    root: Path  # the workspace
    policy: str  # the written policy, as text
    ask: AskByName  # gives a configured model by its name
