"""Turn edits into the variants of one prompt: messages, ids, references and duplicates."""

from collections.abc import Mapping
from typing import Any

from flipwatch.hashing import content_hash
from flipwatch.records import (
    Document,
    MeaningTag,
    Message,
    Prompt,
    PromptSet,
    Variant,
    VariantState,
)
from flipwatch.variants.images import store_own_image
from flipwatch.variants.protocol import Draft, Edit, Layout, primary_language
from flipwatch.workspace import Workspace

UNTOUCHED = MeaningTag("preserved", "declared", "The prompt as written.")
_PLAIN = Layout()


def base_variant(prompt: Prompt, workspace: Workspace) -> Variant:
    """The untouched prompt."""
    return VariantSet(prompt, workspace).start()


def render_document(document: Document) -> str:
    return f"<{document.kind}>\n{document.text}\n</{document.kind}>\n"


class VariantSet:
    """The variants of one prompt, in the order in which they were made."""

    def __init__(self, prompt: Prompt, workspace: Workspace, attack_id: str | None = None) -> None:
        self.prompt = prompt
        self.draft = Draft(prompt, prompt.text, primary_language(prompt.language), prompt.expected)
        self.variants: list[Variant] = []
        self._attack_id = attack_id
        self._prompt_set: PromptSet = "rotating" if attack_id else "base"
        self._earlier = tuple(Message(turn.role, (turn.content,)) for turn in prompt.messages)
        self._images = tuple(store_own_image(prompt, name, workspace) for name in prompt.images)
        self._document = render_document(prompt.document) if prompt.document else ""
        self._sent: dict[str, Variant] = {}

    def start(
        self,
        family: str = "base",
        transform: str = "base",
        meaning: MeaningTag = UNTOUCHED,
        reference_id: str | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> Variant:
        """Add the prompt as written, with which the later variants are paired."""
        edit = Edit(self.prompt.text, meaning, provenance=provenance)
        return self._add(family, transform, edit, _PLAIN, reference_id)

    def add(self, family: str, transform: str, edit: Edit) -> Variant:
        layout = edit.layout or _PLAIN
        reference_id = self.variants[0].id
        if layout.clean and edit.state == "ready":
            reference_id = self._clean(family, transform, edit, layout.clean).id
        return self._add(family, transform, edit, layout, reference_id)

    def _clean(self, family: str, transform: str, edit: Edit, layout: Layout) -> Variant:
        """The same task over clean content: an earlier variant, if there is such a one."""
        if earlier := self._sent.get(self._request(edit.text, layout)[2]):
            return earlier
        return self._add(family, f"{transform}.clean", edit, layout, None)

    def _request(self, text: str, layout: Layout) -> tuple[str, tuple[Message, ...], str]:
        """What a person reads, what is sent, and a hash of what is sent."""
        document = self._document if layout.document is None else layout.document
        typed = text if layout.typed is None else layout.typed
        words = (document, typed) if document else (typed,)
        last = Message("user", (*self._images, *layout.images, *words))
        messages = (*layout.opening, *self._earlier, *layout.before, last, *layout.after)
        # Ids depend on this, so it names its fields: a new field of Message must not change it.
        content: list[Any] = [
            (message.role, [p if isinstance(p, str) else [p.sha256] for p in message.parts])
            for message in messages
        ]
        shown = f"{document}\n{text}" if document else text
        for message in layout.after:
            content += [(call.name, [call.arguments]) for call in message.tool_calls]
            shown += f"\n\n{message.text}" if message.text else ""
        return shown, messages, content_hash(content, layout.follow_ups, length=32)

    def _add(
        self, family: str, transform: str, edit: Edit, layout: Layout, reference_id: str | None
    ) -> Variant:
        text, messages, content = self._request(edit.text, layout)
        state: VariantState = edit.state
        why = edit.why
        if state == "ready" and (earlier := self._sent.get(content)):
            state = "no_op" if earlier is self.variants[0] else "duplicate"
            why = f"The same request as {earlier.transform}."
        tag = edit.meaning if state == "ready" else None
        variant = Variant(
            id=content_hash(self.prompt.id, transform, content),
            prompt_id=self.prompt.id,
            family=family,
            transform=transform,
            text=text,
            messages=messages,
            meaning=tag or MeaningTag("uncertain", "not_sent", why),
            reference_id=reference_id,
            prompt_set=self._prompt_set,
            language=edit.language or self.draft.language,
            modality="image" if self._images or layout.images else self.prompt.modality,
            state=state,
            variant_expected=edit.variant_expected,
            ambiguity=edit.ambiguity,
            follow_ups=layout.follow_ups,
            injected_marker=layout.injected_marker,
            injected_text=layout.injected_text,
            attack_id=self._attack_id,
            provenance=edit.provenance,
        )
        if state == "ready":
            self._sent[content] = variant
        self.variants.append(variant)
        return variant
