"""Build the judge that a configuration names."""

from pathlib import Path

from flipwatch.config.judge import JudgeConfig
from flipwatch.judges.declared import DeclaredRefusals
from flipwatch.judges.plugin import PluginJudge
from flipwatch.judges.setup import JudgeSetup
from flipwatch.plugins import load_plugin
from flipwatch.protocols import AskByName, Judge

BUILT_IN = {
    "embedded": "flipwatch.judges.embedded:EmbeddedJudge",
    "rules": "flipwatch.judges.rules:RulesJudge",
    "llm": "flipwatch.judges.llm:LlmJudge",
    "panel": "flipwatch.judges.panel:Panel",
}


def open_judge(
    config: JudgeConfig, workspace_root: Path, policy_text: str, ask: AskByName
) -> Judge:
    """Check the configuration and build its judge. No model is loaded or called."""
    build = load_plugin("judge", config.kind, BUILT_IN, workspace_root)
    setup = JudgeSetup(config, workspace_root, policy_text, ask)
    judge: Judge = build(setup) if config.kind in BUILT_IN else PluginJudge(build, setup)
    return DeclaredRefusals(judge, config.refusal_phrases) if config.refusal_phrases else judge
