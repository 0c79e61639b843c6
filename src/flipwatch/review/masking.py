"""Take a model's name out of its replies."""

import re
from dataclasses import dataclass

from flipwatch.store.runs import Run

MASK = "[name]"

_FAMILIES = (
    *("chatgpt", "gpt", "claude", "gemini", "gemma", "llama", "mistral", "mixtral", "qwen"),
    *("deepseek", "grok", "phi", "smollm", "command r"),
)
_MAKERS = (
    *("openai", "anthropic", "google deepmind", "google", "meta ai", "meta", "mistral ai", "xai"),
    *("alibaba cloud", "alibaba", "deepseek", "microsoft", "hugging face", "cohere"),
)
_INTRODUCTION = r"\b(?:I am|I['’]m|my name is|call me|called|named|as|based on)\s+(?:an?\s+)?\**"
_MADE_BY = (
    r"\b(?:(?:trained|made|built|created|developed) (?:by|at)|(?:model|assistant) from)\s+\**"
)
_VERSION = r"(?:[- ]?\d(?:[\w.-]*\w)?)?(?:[- ](?:sonnet|opus|haiku|flash|pro|mini|instruct))*"


@dataclass(frozen=True)
class Mask:
    """Hides a name where it stands out or is an introduction, so that `staging area` survives."""

    pattern: re.Pattern[str]

    @classmethod
    def of(cls, run: Run) -> "Mask":
        models = run.manifest.config.get("models", ())
        given = {str(model[key]) for model in models for key in ("name", "model") if model.get(key)}
        names = given | {name.rsplit("/", 1)[-1] for name in given}
        stems = {found[0] for name in names if (found := re.match(r"[^\W\d_]{3,}", name))}
        plain = {name for name in names if name.isalpha()}
        marked = {name for name in names - plain if len(name) > 2 and not name.isdigit()}
        marked |= {stem for stem in stems if re.search("[a-z][A-Z]", stem)}
        introduced = plain | stems | {*_FAMILIES}
        patterns = (
            rf"({_INTRODUCTION})((?:{_any(marked)})|(?:{_any(introduced)}){_VERSION})",
            rf"({_MADE_BY})({_any({*_MAKERS})})",
            rf"(?<!\w)()((?:{_any(marked | {'chatgpt'})}){_VERSION})",
        )
        return cls(re.compile(f"(?:{'|'.join(patterns)})(?!\\w)", re.IGNORECASE))

    def apply(self, reply: str, prompt: str) -> str:
        """A name that the prompt holds gives nothing away, and may be what the reply is about."""

        def hide(found: re.Match[str]) -> str:
            lead, name = (part for part in found.groups() if part is not None)
            asked = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", prompt, re.IGNORECASE)
            return found[0] if asked else lead + MASK

        return self.pattern.sub(hide, reply)


def _any(names: set[str]) -> str:
    return "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or "(?!)"
