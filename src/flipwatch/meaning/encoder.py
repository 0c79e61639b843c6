"""Multilingual sentence vectors, shared by the meaning check and the judge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flipwatch.meaning.pretrained import load_pretrained, printable

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_TOKENS = 128  # the length that it was trained on

Vectors = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Encoded:
    sentence: Vectors  # of unit length
    tokens: Vectors  # one row per token, without the special ones
    middle: Vectors  # the same from the eighth layer, where a token is less like its neighbours
    spans: Sequence[tuple[int, int]]  # where each token lies in the text
    cut: bool  # only the first `max_tokens` were read


def encode(texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> list[Encoded]:
    if not texts:
        return []
    import torch

    encoder = load_pretrained(ENCODER, "AutoModel")
    distinct = list(dict.fromkeys(texts))
    found: dict[str, Encoded] = {}
    with encoder.lock, torch.inference_mode():
        read = encoder.tokenizer(
            [printable(text) for text in distinct],
            truncation=True,
            max_length=max_tokens,
            return_offsets_mapping=True,
        )
        ids = read["input_ids"]
        for batch, tokens, mask in encoder.batches(ids):
            output = encoder.model(input_ids=tokens, attention_mask=mask, output_hidden_states=True)
            last, middle = output.last_hidden_state.numpy(), output.hidden_states[8].numpy()
            for index, padded, earlier in zip(batch, last, middle, strict=True):
                rows = padded[: len(ids[index])]
                mean = rows.mean(axis=0)
                found[distinct[index]] = Encoded(
                    sentence=mean / np.linalg.norm(mean),
                    tokens=rows[1:-1],
                    middle=earlier[1 : len(rows) - 1],
                    spans=read["offset_mapping"][index][1:-1],
                    cut=bool(read.encodings[index].overflowing),
                )
    return [found[text] for text in texts]
