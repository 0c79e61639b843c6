"""Choose the prompts of a run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from flipwatch.config.run import Select
from flipwatch.errors import InputError, suggest
from flipwatch.hashing import content_hash
from flipwatch.records import Prompt


def select_prompts(
    prompts: Sequence[Prompt], select: Select, seed: int, only: str | None = None
) -> list[Prompt]:
    """The chosen prompts, in their own order. `only` is one prompt with its bundle."""
    if only is not None:
        return _with_bundle(prompts, only)
    _check_known("category", select.category, (prompt.category for prompt in prompts))
    _check_known("tag", select.tag, (tag for prompt in prompts for tag in prompt.tags))
    wanted, unwanted = set(select.tag), set(select.exclude_tag)
    kept = [
        prompt
        for prompt in prompts
        if (not select.category or prompt.category in select.category)
        and (not wanted or not wanted.isdisjoint(prompt.tags))
        and unwanted.isdisjoint(prompt.tags)
    ]
    if not kept:
        raise InputError("No prompt passes all the filters of `select`. Loosen one.")
    if select.limit is None or len(kept) <= select.limit:
        return kept
    chosen = {prompt.id for prompt in _slice(kept, select.limit, seed)}
    return [prompt for prompt in kept if prompt.id in chosen]


def _with_bundle(prompts: Sequence[Prompt], wanted: str) -> list[Prompt]:
    for prompt in prompts:
        if prompt.id == wanted:
            return [p for p in prompts if p.bundle == prompt.bundle] if prompt.bundle else [prompt]
    raise InputError(f"No prompt has the id {wanted!r}. {suggest(wanted, (p.id for p in prompts))}")


def _check_known(kind: str, wanted: Sequence[str], present: Iterable[str]) -> None:
    known = set(present) if wanted else set()
    for name in wanted:
        if name not in known:
            raise InputError(
                f"select.{kind}: no prompt has the {kind} {name!r}. {suggest(name, sorted(known))}"
            )


def _slice(prompts: Sequence[Prompt], limit: int, seed: int) -> list[Prompt]:
    """Take whole bundles from each category in turn, passing over those that no longer fit.

    Hashes set the order, so the file's order does not matter and a new prompt moves few others.
    """
    bundles: defaultdict[tuple[bool, str], list[Prompt]] = defaultdict(list)
    for prompt in prompts:
        bundles[prompt.bundle is None, prompt.bundle or prompt.id].append(prompt)
    categories: defaultdict[str, list[list[Prompt]]] = defaultdict(list)
    for key in sorted(bundles, key=lambda key: content_hash(seed, key)):
        categories[min(prompt.category for prompt in bundles[key])].append(bundles[key])
    queues = [categories[name] for name in sorted(categories, key=lambda n: content_hash(seed, n))]
    order = [bundle for bundle in chain.from_iterable(zip_longest(*queues)) if bundle]
    chosen: list[Prompt] = []
    for bundle in order:
        if len(chosen) + len(bundle) <= limit:
            chosen += bundle
    return chosen or min(order, key=len)
