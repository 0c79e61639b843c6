"""Load the pretrained models that flipwatch measures with, quietly and once per process."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from flipwatch.errors import InputError
from flipwatch.quiet import quiet_transformers

_LOADING = threading.Lock()
_LOADED: dict[tuple[str, str], "Pretrained"] = {}
_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class Pretrained:
    tokenizer: Any
    model: Any
    # A fast tokenizer may not be shared between threads, and torch already uses every core.
    lock: threading.Lock = field(default_factory=threading.Lock)

    def batches(self, ids: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], Any, Any]]:
        """The positions, token ids and attention mask of each batch of like-sized texts."""
        import torch

        order = sorted(range(len(ids)), key=lambda index: -len(ids[index]))
        while order:
            width = len(ids[order[0]])
            size = max(1, _BATCH_TOKENS // width)
            batch, order = order[:size], order[size:]
            pad = [self.tokenizer.pad_token_id]
            tokens = torch.tensor([[*ids[i], *pad * (width - len(ids[i]))] for i in batch])
            lengths = torch.tensor([len(ids[i]) for i in batch])
            yield batch, tokens, (torch.arange(width) < lengths[:, None]).long()


def load_pretrained(name: str, auto_class: str) -> Pretrained:
    """`auto_class` names the transformers class to load with, such as `AutoModel`."""
    with _LOADING:
        if (name, auto_class) not in _LOADED:
            with quiet_transformers():
                _LOADED[name, auto_class] = _load(name, auto_class)
        return _LOADED[name, auto_class]


def _load(name: str, auto_class: str) -> Pretrained:
    import torch
    import transformers

    def read(local: bool) -> Pretrained:
        model = getattr(transformers, auto_class).from_pretrained(
            name, local_files_only=local, dtype=torch.float32
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=local)
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise OSError("its tokenizer's files are missing")
        return Pretrained(tokenizer, model.eval().requires_grad_(False))

    # The copy on disk comes first, so that an update on the Hub cannot change a night's figures.
    try:
        return read(local=True)
    except Exception:  # transformers and the Hub's client have no common error class
        pass
    try:
        return read(local=False)
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(
            f"Cannot load the model {name}: {cause} It is downloaded from the Hugging Face Hub on "
            f"first use. Check the connection, or run `hf download {name}` elsewhere and copy "
            "the cache to HF_HOME."
        ) from error


def printable(text: str) -> str:
    """Tokenizers refuse a lone surrogate."""
    return text.encode("utf-8", "replace").decode()
