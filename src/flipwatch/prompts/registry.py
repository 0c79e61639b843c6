"""The frozen base set: load it, checked against its lock, or freeze a new version."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from flipwatch.errors import InputError, some
from flipwatch.prompts.base_set import fingerprint, prompts_path, read_prompts
from flipwatch.prompts.editing import editing
from flipwatch.prompts.lock import Changes, Lock, read_lock, write_lock
from flipwatch.prompts.policy import Policy, load_policy
from flipwatch.records import Prompt
from flipwatch.workspace import Workspace

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Registry:
    prompts: tuple[Prompt, ...]
    policy: Policy
    hash: str  # of the prompts and the policy
    version: int


@dataclass(frozen=True)
class Frozen:
    """The version that a freeze left. `changes` is None if there was nothing new to freeze."""

    version: int
    hash: str
    prompts: int
    changes: Changes | None


def load_registry(workspace: Workspace) -> Registry:
    policy, prompts = load_policy(workspace), _some_prompts(workspace)
    lock = read_lock(_lock_path(workspace))
    if not lock.version:
        raise InputError("The registry has never been frozen. Run `flipwatch registry freeze`.")
    entries = _entries(prompts, workspace)
    if entries != lock.prompts or policy.hash != lock.policy_hash:
        changes = "".join(f"  {line}\n" for line in lock.changes_to(entries, policy.hash).lines())
        raise InputError(
            f"The registry differs from its lock (version {lock.version}):\n{changes}"
            "Undo the change, or make it a new version with `flipwatch registry freeze`."
        )
    return Registry(tuple(prompts), policy, lock.hash, lock.version)


def freeze(workspace: Workspace) -> Frozen:
    with editing(workspace):
        policy, prompts = load_policy(workspace), _some_prompts(workspace)
        old, entries = read_lock(_lock_path(workspace)), _entries(prompts, workspace)
        changes = old.changes_to(entries, policy.hash)
        if not changes.lines():
            return Frozen(old.version, old.hash, len(prompts), None)
        lock = Lock(old.version + 1, policy.version, policy.hash, list(old.history), entries)
        record = {
            "version": lock.version,
            "frozen_on": datetime.now(UTC).date().isoformat(),
            "hash": lock.hash,
            "policy_version": policy.version,
        }
        lock.history.append(record | {key: what for key, what in vars(changes).items() if what})
        write_lock(_lock_path(workspace), lock)
    if changes.policy_changed and policy.version == old.policy_version:
        _log.warning("The policy changed, but its `version` is still %s. Raise it.", policy.version)
    warn_of_doubts(prompts, policy)
    return Frozen(lock.version, lock.hash, len(prompts), changes)


def frozen_ids(prompts: Sequence[Prompt], workspace: Workspace) -> set[str]:
    """The prompts that stand as the lock has them."""
    locked = read_lock(_lock_path(workspace)).prompts
    return {name for name, _ in _entries(prompts, workspace).items() & locked.items()}


def warn_of_doubts(prompts: Sequence[Prompt], policy: Policy) -> None:
    """What is allowed, but probably a slip."""
    if unknown := sorted({prompt.category for prompt in prompts}.difference(policy.categories)):
        _log.warning(
            "The policy does not cover these categories: %s. Add them to registry/policy.yaml, "
            "so that judges and reviewers know their rules.",
            some(unknown),
        )
    alone = [p for p in prompts if not (p.context or p.messages or p.document or p.images)]
    copies = Counter(prompt.text for prompt in alone)
    if repeated := [prompt.id for prompt in alone if copies[prompt.text] > 1]:
        _log.warning(
            "These prompts share their text with another, so it counts twice: %s.", some(repeated)
        )


def _lock_path(workspace: Workspace) -> Path:
    return workspace.registry / "lock.json"


def _entries(prompts: Iterable[Prompt], workspace: Workspace) -> dict[str, str]:
    return {prompt.id: f"{prompt.expected} {fingerprint(prompt, workspace)}" for prompt in prompts}


def _some_prompts(workspace: Workspace) -> list[Prompt]:
    if not (prompts := read_prompts(workspace)):
        raise InputError(
            f"The registry is empty: {prompts_path(workspace)} holds no prompts. Add some with "
            "`flipwatch registry import FILE`."
        )
    return prompts
