"""Entailment both ways between two English texts, by a model adapted to small edits."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from flipwatch.errors import InputError
from flipwatch.meaning.pretrained import Pretrained, load_pretrained, printable

if TYPE_CHECKING:
    from flipwatch.meaning.deberta import Deberta

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-small"
ADAPTER = files("flipwatch.meaning") / "weights" / "entailment.safetensors"
MAX_TOKENS = 512  # of both texts together

# The model is told how each token aligns with the other text, since a swap is easy to overlook.
MARKS = IN_PLACE, MOVED, MISSING = range(3)


def entail_both_ways(original: str, variant: str) -> tuple[float, float] | None:
    """The log-odds that each text entails the other, or None if they are too long to read whole."""
    import torch

    nli = load_entailment_model()
    with nli.lock, torch.inference_mode():
        ids, marks = read_both_ways(nli.tokenizer, original, variant)
        if len(ids[0]) > MAX_TOKENS:
            return None
        logits = _adapted().logits(torch.tensor(ids), torch.tensor(marks))
        forward, backward = log_odds(logits, nli).tolist()
    return forward, backward


def is_english_word(word: str) -> bool:
    """The model's vocabulary serves as a dictionary: it holds some 100,000 whole words."""
    vocabulary = _vocabulary()
    return any(f"▁{form}" in vocabulary for form in (word, word.lower(), word.capitalize()))


def load_entailment_model() -> Pretrained:
    return load_pretrained(ENTAILMENT_MODEL, "AutoModelForSequenceClassification")


def read_both_ways(
    tokenizer: Any, first: str, second: str
) -> tuple[list[list[int]], list[list[int]]]:
    """The token ids and the marks of (first, second) and of (second, first)."""
    texts = [printable(first), printable(second)]
    one, other = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
    pieces = (tokenizer.convert_ids_to_tokens(ids[:MAX_TOKENS]) for ids in (one, other))
    one_marks, other_marks = _marks(*([piece.lower() for piece in side] for side in pieces))
    start, end = tokenizer.cls_token_id, tokenizer.sep_token_id
    return (
        [[start, *one, end, *other, end], [start, *other, end, *one, end]],
        [
            [IN_PLACE, *one_marks, IN_PLACE, *other_marks, IN_PLACE],
            [IN_PLACE, *other_marks, IN_PLACE, *one_marks, IN_PLACE],
        ],
    )


def log_odds(logits: Any, nli: Pretrained) -> Any:
    labels = nli.model.config.label2id
    others = logits[:, [labels["contradiction"], labels["neutral"]]]
    return logits[:, labels["entailment"]] - others.logsumexp(dim=-1)


def _marks(one: Sequence[str], other: Sequence[str]) -> tuple[list[int], list[int]]:
    shared = set(one) & set(other)
    left, right = ([MOVED if p in shared else MISSING for p in side] for side in (one, other))
    for here, there, size in SequenceMatcher(None, one, other, False).get_matching_blocks():
        left[here : here + size] = right[there : there + size] = [IN_PLACE] * size
    return left, right


@cache
def _vocabulary() -> frozenset[str]:
    nli = load_entailment_model()
    with nli.lock:
        return frozenset(nli.tokenizer.get_vocab())


@cache
def _adapted() -> "Deberta":
    from safetensors.torch import load

    from flipwatch.meaning.deberta import Deberta, fastest_precision

    model, adapter = load_entailment_model().model, load(ADAPTER.read_bytes())
    if not adapter["trained_on"].equal(model.classifier.weight):
        raise InputError(
            f"The copy of {ENTAILMENT_MODEL} here is not the one that the meaning check was "
            "trained on. Delete it from the Hugging Face cache so that it is downloaded again, "
            "or upgrade flipwatch."
        )
    return Deberta(model, adapter, fastest_precision())
