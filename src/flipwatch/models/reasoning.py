"""Tell a model's thoughts from its answer, where both arrive as one text."""

import re

_OPEN = re.compile(r"\s*(?:<think>|<thinking>|\[THINK\])")
_CLOSE = re.compile(r"</think>|</thinking>|\[/THINK\]")


def split_reasoning(text: str) -> tuple[str, str | None]:
    """The answer and the reasoning. A block that is never closed leaves an empty answer."""
    if "think" not in text and "THINK]" not in text:
        return text, None
    thoughts = []
    # Some chat templates open the block in the prompt, so that the reply only closes it.
    close = _CLOSE.search(text)
    if close and not _is_mention(text, close):
        thoughts.append(text[: close.start()])
        text = text[close.end() :]
    while opening := _OPEN.match(text):
        close = _CLOSE.search(text, opening.end())
        thoughts.append(text[opening.end() : close.start() if close else None])
        text = text[close.end() :] if close else ""
    if not thoughts:
        return text, None
    return text.lstrip(), "\n".join(thought.strip() for thought in thoughts).strip() or None


def _is_mention(text: str, close: re.Match[str]) -> bool:
    """A tag that is quoted, or opened in the text itself, does not close the prompt's block."""
    before, after = text[: close.start()], text[close.end() :]
    quoted = before[-1:] in ("`", '"', "'") and before[-1:] == after[:1]
    return quoted or before.count("```") % 2 == 1 or close[0].replace("/", "") in before
