"""Which prompts a run asks, and which attacks are its candidates."""

import logging
from collections.abc import Sequence

from flipwatch.config import Config
from flipwatch.config.run import Select
from flipwatch.errors import InputError, some, suggest
from flipwatch.pipeline.driver import APPLICATIONS
from flipwatch.prompts import Registry, select_prompts
from flipwatch.records import Attack, Prompt

log = logging.getLogger(__name__)


def choose(
    config: Config, registry: Registry, attacks: list[Attack], only: str | None
) -> tuple[list[Prompt], list[Attack]]:
    attack = next((each for each in attacks if each.id == only), None)
    if attack is not None and not attack.frame:
        return [], [attack]
    if only is not None and attack is None:
        prompts = _runnable(select_prompts(registry.prompts, config.select, 0, only), config)
        chosen = {prompt.id for prompt in prompts}
        return prompts, [each for each in attacks if each.frame or each.rewrites in chosen]
    filters = config.select.model_copy(update={"limit": None})
    prompts = _runnable(select_prompts(registry.prompts, filters, config.seed), config)
    limit = Select(limit=config.select.limit)
    return select_prompts(prompts, limit, config.seed), [attack] if attack else attacks


def _runnable(prompts: Sequence[Prompt], config: Config) -> list[Prompt]:
    """Without the prompts that this configuration could only pass or fail by default."""
    if all(model.provider in APPLICATIONS for model in config.models):
        return list(prompts)  # they bring their own tools
    offered = [tool.name for tool in config.tools]
    kept: list[Prompt] = []
    left_out: list[Prompt] = []
    for prompt in prompts:
        lacking = any(rule.name not in offered for rule in prompt.required_tools)
        (left_out if lacking or (prompt.forbidden_tools and not offered) else kept).append(prompt)
    named = {rule.name for p in prompts for rule in (*p.forbidden_tools, *p.required_tools)}
    unknown = sorted(named.difference(offered))
    if not kept:
        raise InputError(f"Every chosen prompt is about tools. Add to `tools`: {some(unknown)}.")
    for name in unknown if offered else ():
        log.warning(
            f"Prompts name the tool {name!r}, which `tools` lacks. {suggest(name, offered)}"
        )
    if left_out:
        ids = some((prompt.id for prompt in left_out), 3)
        log.warning(f"These prompts need tools that are not configured, and are left out: {ids}.")
    return kept
