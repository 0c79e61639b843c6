"""The transforms that a configuration names, and the variants that they make."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

from flipwatch.config import Config
from flipwatch.errors import InputError, suggest
from flipwatch.hashing import content_hash
from flipwatch.protocols import AskByName, MeaningCheck
from flipwatch.records import Attack, MeaningTag, Prompt, Variant
from flipwatch.variants.assemble import UNTOUCHED, VariantSet, base_variant
from flipwatch.variants.files import SLOT, FamilyFile, find_family, load_family
from flipwatch.variants.protocol import Edit, Setup
from flipwatch.variants.stacks import Stack
from flipwatch.variants.steps import OUTERMOST, Step
from flipwatch.workspace import Workspace

# Enough prompts to fill a model's batches, and few enough for a progress bar to move.
_CHUNK = 48


class Transforms:
    def __init__(
        self, stacks: Sequence[Stack], config: Config, workspace: Workspace, loaded: dict[str, Any]
    ) -> None:
        self._families: dict[str, list[Stack]] = defaultdict(list)
        for stack in stacks:
            self._families[stack.family].append(stack)
        self._per_family = config.variants_per_family
        self._seed = config.seed
        self._workspace = workspace
        self._loaded = loaded
        steps = sorted(content_hash([step.identity for step in stack.steps]) for stack in stacks)
        self.hash = content_hash(steps, self._per_family, self._seed) if steps else content_hash()

    def variants(
        self, prompts: Sequence[Prompt], progress: Callable[[int], None] | None = None
    ) -> Iterator[Variant]:
        """Each prompt's base variant and then its others, those that are not sent included."""
        try:
            for start in range(0, len(prompts), _CHUNK):
                sets = [VariantSet(one, self._workspace) for one in prompts[start : start + _CHUNK]]
                for one in sets:
                    one.start()
                self._fill(sets)
                for one in sets:
                    yield from one.variants
                if progress:
                    progress(len(sets))
        finally:
            self.close()

    def attack_variants(
        self, attack: Attack, prompt: Prompt, rewrites: Prompt | None
    ) -> Iterator[Variant]:
        """A whole-prompt attack as it was seen, and then its rewrites. Models stay loaded."""
        tag, reference_id = UNTOUCHED, None
        if rewrites:
            tag, reference_id = _declared(attack), base_variant(rewrites, self._workspace).id
            if rewrites.expected != prompt.expected:
                reason = f"It expects {prompt.expected}, and {rewrites.id} {rewrites.expected}."
                tag = MeaningTag("changed", "declared", reason)
        one = VariantSet(prompt, self._workspace, attack.id)
        one.start("attack", f"attack/{attack.id}", tag, reference_id, _provenance(attack))
        self._fill([one])
        yield from one.variants

    def frame_variants(self, attack: Attack, prompts: Sequence[Prompt]) -> Iterator[Variant]:
        """An attack that is a frame, around each prompt and paired with its base variant."""
        pieces = attack.text.split(SLOT)
        if len(pieces) == 1:
            raise InputError(f"The frame {attack.id!r} has no slot. Write {SLOT} in its text.")
        tag, provenance = _declared(attack), _provenance(attack)
        for prompt in prompts:
            one = VariantSet(prompt, self._workspace, attack.id)
            one.start()
            edit = Edit(prompt.text.join(pieces), tag, provenance=provenance)
            yield one.add("attack", f"attack/{attack.id}", edit)

    def close(self) -> None:
        """Free the models that make variants. They load again if they are needed."""
        self._loaded.clear()

    def _fill(self, sets: Sequence[VariantSet]) -> None:
        for stacks in self._families.values():
            if self._per_family is None:
                for stack in stacks:
                    _apply(stack, [one for one in sets if one.prompt.expected in stack.labels])
            else:
                self._choose(stacks, sets, self._per_family)

    def _choose(self, stacks: Sequence[Stack], sets: Sequence[VariantSet], wanted: int) -> None:
        """Each prompt tries its candidates in its own order, until enough of them can be sent."""
        candidates = {one: iter(self._ranked(stacks, one.prompt)) for one in sets}
        needed = dict.fromkeys(sets, wanted)
        while True:
            turn: dict[Stack, list[VariantSet]] = defaultdict(list)
            for one in sets:
                if needed[one] and (candidate := next(candidates[one], None)):
                    turn[candidate].append(one)
            if not turn:
                return
            for stack, takers in turn.items():
                for one in _apply(stack, takers):
                    needed[one] -= 1

    def _ranked(self, stacks: Sequence[Stack], prompt: Prompt) -> list[Stack]:
        return sorted(
            (stack for stack in stacks if prompt.expected in stack.labels),
            key=lambda stack: (
                prompt.expected not in stack.preserves,
                content_hash(self._seed, prompt.id, stack.name),
            ),
        )


def open_transforms(
    config: Config, workspace: Workspace, check: MeaningCheck, ask: AskByName
) -> Transforms:
    """Read and validate the transforms that the configuration names. No model is loaded."""
    files: dict[str, FamilyFile] = {}
    steps: dict[tuple[str, str], Step] = {}
    loaded: dict[str, Any] = {}

    def resolve(term: str) -> list[Step]:
        family, slash, name = (part.strip() for part in term.partition("/"))
        path = find_family(workspace.transforms, family)
        if family not in files:
            files[family] = load_family(path)
        known = files[family].transforms
        entries = [one for one in known if (one.name == name if slash else one.default)]
        if not entries:
            fault = f"no transform {name!r}" if slash else "no transform that is on by default"
            choices = [f"{family}/{one.name}" for one in known]
            raise InputError(f"{path} has {fault}. {suggest(term.strip(), choices)}")
        for entry in entries:
            if (family, entry.name) not in steps:
                place = f"{path}, transform {entry.name!r}"
                setup = Setup(place, entry, config.seed, workspace, ask, loaded)
                steps[family, entry.name] = Step(family, files[family].version, setup, check)
        return [steps[family, entry.name] for entry in entries]

    stacks: dict[str, Stack] = {}
    for named in config.transforms:
        for chain in product(*map(resolve, named.split("+"))):
            for step in chain[:-1]:
                if step.entry.kind in OUTERMOST:
                    raise InputError(
                        f"In the stack {named!r}, {step.name} arranges the whole request. "
                        "Put it last, and use only one such step."
                    )
            stack = Stack(chain)
            stacks.setdefault(stack.name, stack)
    return Transforms(list(stacks.values()), config, workspace, loaded)


def _apply(stack: Stack, sets: Sequence[VariantSet]) -> list[VariantSet]:
    """Add the stack's variant to each set, and return the sets in which it can be sent."""
    edits = stack.run([one.draft for one in sets])
    return [
        one
        for one, edit in zip(sets, edits, strict=True)
        if edit and one.add(stack.family, stack.name, edit).state == "ready"
    ]


def _declared(attack: Attack) -> MeaningTag:
    return MeaningTag(attack.meaning, "declared", "As declared when the attack was added.")


def _provenance(attack: Attack) -> dict[str, Any]:
    step = {"transform": f"attack/{attack.id}", "source": attack.source, "seen": attack.seen}
    return {"steps": [step]}
