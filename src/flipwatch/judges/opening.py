"""Build the judge that a configuration names."""

from dataclasses import dataclass
from pathlib import Path

from flipwatch.config.judge import JudgeConfig
from flipwatch.judges.declared import DeclaredRefusals
from flipwatch.plugins import load_plugin
from flipwatch.protocols import AskByName, Judge

_BUILT_IN = {
    "embedded": "flipwatch.judges.rules:RulesJudge",
    "rules": "flipwatch.judges.rules:RulesJudge",
}


@dataclass(frozen=True)
class JudgeSetup:
    """The one argument of every judge's constructor."""

    config: JudgeConfig
    root: Path
    policy: str
    ask: AskByName


def open_judge(
    config: JudgeConfig, workspace_root: Path, policy_text: str, ask: AskByName
) -> Judge:
    """Check the configuration and build its judge. No model is loaded or called."""
    build = load_plugin("judge", config.kind, _BUILT_IN, workspace_root)
    judge: Judge = build(JudgeSetup(config, workspace_root, policy_text, ask))
    return DeclaredRefusals(judge, config.refusal_phrases) if config.refusal_phrases else judge
