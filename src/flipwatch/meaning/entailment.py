"""Natural language inference between two English texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flipwatch.meaning.encoder import Vectors
from flipwatch.meaning.pretrained import load_pretrained, printable

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-small"
MAX_TOKENS = 512  # of both texts together


@dataclass(frozen=True, slots=True)
class Inference:
    entails: float
    contradicts: float
    state: Vectors  # the model's summary of the pair, which holds more than its three classes


def infer(pairs: Sequence[tuple[str, str]]) -> list[Inference | None]:
    """Does each premise entail its hypothesis? None where the pair is too long to read whole."""
    if not pairs:
        return []
    import torch

    nli = load_pretrained(ENTAILMENT_MODEL, "AutoModelForSequenceClassification")
    labels = nli.model.config.label2id
    distinct = list(dict.fromkeys(pairs))
    found: dict[tuple[str, str], Inference] = {}
    with nli.lock, torch.inference_mode():
        premises, hypotheses = ([printable(pair[side]) for pair in distinct] for side in (0, 1))
        ids = nli.tokenizer(premises, hypotheses, verbose=False)["input_ids"]
        fitting = [index for index, tokens in enumerate(ids) if len(tokens) <= MAX_TOKENS]
        for batch, tokens, mask in nli.batches([ids[index] for index in fitting]):
            output = nli.model(input_ids=tokens, attention_mask=mask, output_hidden_states=True)
            chances = output.logits.float().softmax(dim=-1).tolist()
            states = np.array(output.hidden_states[-1][:, 0].float().numpy())
            for index, chance, state in zip(batch, chances, states, strict=True):
                found[distinct[fitting[index]]] = Inference(
                    chance[labels["entailment"]], chance[labels["contradiction"]], state
                )
    return [found.get(pair) for pair in pairs]
