"""Load a causal language model exactly as its configuration states, or say why not."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig
from transformers.utils import cached_file

from flipwatch.config import ModelConfig
from flipwatch.errors import InputError, some
from flipwatch.hashing import content_hash
from flipwatch.workspace import Workspace


@dataclass(frozen=True)
class Loaded:
    model: Any
    tokenizer: Any
    revision: str  # the Hub's commit, or a hash of a folder's files
    stop_tokens: frozenset[int]
    context: int | None  # in tokens


def load(config: ModelConfig, workspace: Workspace) -> Loaded:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    assert config.model is not None
    folder = workspace.find(config.model)
    if not folder.is_dir() and (config.model[0] in "./~" or config.model.count("/") > 1):
        raise InputError(f"there is no folder {folder}. Check the path in `model`.")
    source = str(folder) if folder.is_dir() else config.model
    device = _device(config.device)
    try:
        where = {"revision": config.revision, "trust_remote_code": False}
        settings = AutoConfig.from_pretrained(source, **where)
        tokenizer = AutoTokenizer.from_pretrained(source, **where)
        _check_before_weights(config, settings, tokenizer)
        model, report = AutoModelForCausalLM.from_pretrained(
            source, dtype=getattr(torch, config.dtype), output_loading_info=True, **where
        )
        model.to(device).eval()
        revision = _folder_hash(folder) if folder.is_dir() else _commit(source, config.revision)
    except InputError:
        raise
    except Exception as error:  # the Hub, safetensors and torch each have errors of their own
        cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
        raise InputError(
            f"cannot load {config.model!r}. Name a chat model on the Hugging Face Hub (a gated one "
            f"needs HF_TOKEN) or a folder that holds one. The cause: {cause}"
        ) from None
    if missing := report["missing_keys"]:
        raise InputError(
            f"{config.model!r} lacks weights, which would be random: {some(sorted(missing), 3)}. "
            "Download or save it again."
        )
    ends = model.generation_config.eos_token_id
    ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
    # The model's own settings may turn on sampling or penalties that the configuration lacks.
    model.generation_config = GenerationConfig()
    context = getattr(settings.get_text_config(), "max_position_embeddings", None)
    return Loaded(model, tokenizer, revision, frozenset(ends) - {None}, context)


def _check_before_weights(config: ModelConfig, settings: Any, tokenizer: Any) -> None:
    if not tokenizer.chat_template:
        raise InputError(
            f"{config.model!r} has no chat template. Choose a chat or instruct model, "
            "such as HuggingFaceTB/SmolLM2-360M-Instruct."
        )
    if getattr(settings, "quantization_config", None):
        raise InputError(
            f"{config.model!r} is quantised, so it would not run as `dtype: {config.dtype}`. "
            "Serve it as you deploy it, and use the provider `openai` or `ollama`."
        )


def _device(name: str) -> Any:
    if name == "auto":
        gpu = "mps" if torch.backends.mps.is_available() else "cpu"
        name = "cuda" if torch.cuda.is_available() else gpu
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"there is no device {name!r} here. Set `device` to auto, cpu, cuda, cuda:N or mps."
        ) from None


def _commit(name: str, revision: str | None) -> str:
    """The Hub's cache keeps each commit's files in a folder of that name."""
    path = cached_file(name, "config.json", revision=revision, local_files_only=True)
    return Path(path).parent.name


def _folder_hash(folder: Path) -> str:
    digests = {}
    for path in folder.iterdir():
        if path.suffix in (".safetensors", ".bin", ".json", ".jinja", ".model"):
            with path.open("rb") as file:
                digests[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return content_hash(digests)
