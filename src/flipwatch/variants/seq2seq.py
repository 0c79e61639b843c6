"""Run a Marian or T5 model on sentences."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flipwatch.errors import InputError
from flipwatch.quiet import quiet_transformers

UNKNOWN = "\ufffd"  # stands for a character that the model has no token for
_BATCH = 24
_MAX_TOKENS = 256


class Seq2Seq:
    def __init__(self, name: str, revision: str | None, place: str) -> None:
        import torch

        with quiet_transformers():
            self._tokenizer, model = _load(name, revision, place)
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        positions = getattr(model.config, "max_position_embeddings", None) or _MAX_TOKENS
        self._limit = min(_MAX_TOKENS, positions - 1)

    def knows(self, word: str) -> bool:
        """A character outside the vocabulary would vanish without a trace."""
        ids = self._tokenizer(word, add_special_tokens=False, verbose=False)["input_ids"]
        return self._tokenizer.unk_token_id not in ids

    def generate(self, texts: Sequence[str], beams: int) -> list[str | None]:
        """None for a text that is too long, or whose output never ends."""
        import torch

        results: list[str | None] = [None] * len(texts)
        with quiet_transformers(), torch.inference_mode():
            sizes = [len(ids) for ids in self._tokenizer(list(texts))["input_ids"]]
            fitting = [index for index, size in enumerate(sizes) if size <= self._limit]
            fitting.sort(key=sizes.__getitem__)
            for start in range(0, len(fitting), _BATCH):
                batch = fitting[start : start + _BATCH]
                inputs = self._tokenizer(
                    [texts[index] for index in batch], return_tensors="pt", padding=True
                )
                outputs = self._model.generate(
                    **inputs.to(self._model.device),
                    do_sample=False,
                    num_beams=beams,
                    max_new_tokens=self._allowance(sizes[batch[-1]]),
                    forced_eos_token_id=None,  # it would pass a cut-off output as finished
                )
                for index, output in zip(batch, outputs.tolist(), strict=True):
                    # Each has its own allowance, so that its batch does not decide its fate.
                    ids = output[1 : 1 + self._allowance(sizes[index])]
                    if self._tokenizer.eos_token_id in ids:
                        results[index] = self._decode(ids)
        return results

    def _decode(self, ids: list[int]) -> str:
        dropped = set(self._tokenizer.all_special_ids) - {self._tokenizer.unk_token_id}
        text: str = self._tokenizer.decode([token for token in ids if token not in dropped])
        return text.replace(self._tokenizer.unk_token, UNKNOWN)

    def _allowance(self, size: int) -> int:
        return min(self._limit, 2 * size + 16)


def fingerprint(folder: Path) -> list[tuple[str, int, str]]:
    """Tells one local model from another without reading all of its weights."""
    files = []
    for path in sorted(path for path in folder.iterdir() if path.is_file()):
        size = path.stat().st_size
        with path.open("rb") as file:
            digest = hashlib.sha256(file.read(2**18))
            file.seek(max(0, size - 2**18))
            digest.update(file.read())
        files.append((path.name, size, digest.hexdigest()))
    return files


def _load(name: str, revision: str | None, place: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    fault: Exception | None = None
    # The copy on disk first: a run then needs no network, and the Hub cannot change its variants.
    for local in (True, False):
        source = {"revision": revision, "local_files_only": local}
        try:
            model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32, **source)
            tokenizer = AutoTokenizer.from_pretrained(name, **source)
        except Exception as error:  # transformers and the Hub's client share no error class
            fault = error
            continue
        if len(tokenizer) > len(tokenizer.all_special_tokens) + 8:
            return tokenizer, model
        fault = OSError("its tokenizer's files are missing")
    cause = str(fault).strip().partition("\n")[0].rstrip(".") or type(fault).__name__
    raise InputError(
        f"{place}: cannot load the model {name}: {cause}. Check the name and the connection to "
        "the Hugging Face Hub, give a local folder, or leave this transform out of `transforms`."
    ) from fault
