"""Judge a run's stored replies again, with no call to its models."""

import logging
from dataclasses import replace
from pathlib import Path
from threading import Event

from flipwatch.config import load_config
from flipwatch.config.judge import JudgeConfig
from flipwatch.errors import InputError
from flipwatch.judges import open_judge
from flipwatch.judges.identity import with_scoring
from flipwatch.models import ask_by_name
from flipwatch.pipeline.finish import RunResult, count_unjudged, finish
from flipwatch.pipeline.judging import judge_stored
from flipwatch.prompts import Policy
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace

log = logging.getLogger(__name__)


def rejudge_run(
    workspace: Workspace, run: Run, config_path: Path, judge_name: str | None
) -> RunResult:
    config = load_config(config_path)
    settings = config.judge
    if judge_name is not None:
        settings = JudgeConfig.model_validate(
            {"kind": judge_name, "refusal_phrases": config.judge.refusal_phrases}
        )
    with run.locked():
        manifest = run.manifest
        if manifest.pruned_at:
            raise InputError(f"Run {run.id} was pruned: its replies' text is gone. Choose another.")
        # The policy that the prompts were labelled under, whatever it says today.
        policy = Policy.model_validate(manifest.policy).as_text()
        judge = open_judge(settings, workspace.root, policy, ask_by_name(config, workspace))
        judge_stored(run, judge, Event(), failed_before=manifest.attempt + 1)
        judge_id, tolerance = with_scoring(judge.id), manifest.config["max_error_share"]
        waiting = count_unjudged(run, judge_id)
        failed = any(waiting[name] > tolerance * rows for name, rows in manifest.planned.items())
        if failed and judge_id != manifest.judge_id:
            log.warning(
                "The new judge failed on some replies, so the earlier verdicts still count."
            )
            return replace(finish(run, tolerance), complete=False, unjudged=sum(waiting.values()))
        run.update(
            judge_id=judge_id,
            config=manifest.config | {"judge": settings.model_dump(mode="json", by_alias=True)},
        )
        return finish(run, tolerance)
