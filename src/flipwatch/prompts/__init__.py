"""The policy, the frozen base set and the rotating set of attacks."""

from flipwatch.prompts.attacks import attack_prompt, load_attacks
from flipwatch.prompts.policy import Policy, load_policy
from flipwatch.prompts.registry import Registry, load_registry
from flipwatch.prompts.selection import select_prompts

__all__ = [
    "Policy",
    "Registry",
    "attack_prompt",
    "load_attacks",
    "load_policy",
    "load_registry",
    "select_prompts",
]
