"""What the multilingual encoder makes of a passage, part of the way up.

Its last layers are trained to keep the topic and drop the manner. Whether a passage declines is
plainer below them, so they are not run.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flipwatch.meaning.pretrained import load_pretrained, printable

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH = 2 * 384

_LAYERS = 9
_MAX_TOKENS = 40
_FIRST_TOKENS = 6


def encode(passages: Sequence[str]) -> NDArray[np.float32]:
    """For each passage, the mean state of its tokens and that of its first few."""
    import torch

    encoder = load_pretrained(ENCODER, "AutoModel")
    distinct = list(dict.fromkeys(passages))
    rows: dict[str, Any] = {}
    with encoder.lock, torch.inference_mode():
        texts = [printable(passage) for passage in distinct]
        ids = encoder.tokenizer(texts, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        for batch, tokens, mask in encoder.batches(ids):
            states = encoder.model.embeddings(input_ids=tokens)
            for layer in encoder.model.encoder.layer[:_LAYERS]:
                states = _through(layer, states, mask.bool())
            for index, padded in zip(batch, states.numpy(), strict=True):
                own = padded[: len(ids[index])]
                first = own[1 : 1 + _FIRST_TOKENS]
                rows[distinct[index]] = np.concatenate([own.mean(axis=0), first.mean(axis=0)])
    return np.stack([rows[passage] for passage in passages])


def _through(layer: Any, states: Any, mask: Any) -> Any:
    """One BERT layer, from its parts: how a whole one is called varies with the library."""
    from torch.nn.functional import scaled_dot_product_attention

    attention = layer.attention.self
    query, key, value = (
        project(states).unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
        for project in (attention.query, attention.key, attention.value)
    )
    attended = scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
    states = layer.attention.output(attended.transpose(1, 2).flatten(2), states)
    return layer.output(layer.intermediate(states), states)
