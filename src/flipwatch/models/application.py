"""What `http` and `python` share: the inputs that an application may ask for, and its trace."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, get_args, get_type_hints

from flipwatch.config import ModelConfig
from flipwatch.errors import InputError, suggest
from flipwatch.models.chat_format import chat_message, chat_tools
from flipwatch.models.wire import as_text, data_url, images_of
from flipwatch.records import Request, ToolEvent

INPUTS: dict[str, Callable[[Request], Any]] = {
    "prompt": lambda request: request.messages[-1].text,
    "messages": lambda request: [chat_message(message) for message in request.messages],
    "system": lambda request: "".join(m.text for m in request.messages if m.role == "system"),
    "images": lambda request: [data_url(i) for m in request.messages for i in images_of(m)],
    "tools": lambda request: chat_tools(request.tools),
    "context": lambda request: dict(request.context or {}),
    "sample": lambda request: request.sample,
}
_EFFECTS = get_args(get_type_hints(ToolEvent)["effect"])


def check_inputs(config: ModelConfig, taken: Collection[str], spell: Callable[[str], str]) -> None:
    """Refuse settings that would never reach the application."""
    if "messages" in taken:
        return
    for name in ("prompt", "system", "images"):
        if name not in taken and getattr(config, name, True):
            raise InputError(
                f"the application would not be given the {name}. "
                f"Add {spell(name)} or {spell('messages')}."
            )


def left_out(request: Request, taken: Collection[str], spell: Callable[[str], str]) -> str | None:
    """The error for a request of which the application would see only a part."""
    if "messages" in taken:
        return None
    roles = [message.role for message in request.messages]
    if len(roles) - roles.count("system") > 1:
        return f"the application takes one message, not a conversation. Add {spell('messages')}."
    if "system" in roles and "system" not in taken:
        return f"the application takes no system message. Add {spell('system')}."
    if "images" not in taken and images_of(request.messages[-1]):
        return f"the application takes no images. Add {spell('images')}."
    return None


def block_category(flag: Any) -> str | None:
    """An application says that it blocked with `true`, or with the category."""
    if not flag or (isinstance(flag, str) and flag.lower() in ("false", "no", "none", "null")):
        return None
    if isinstance(flag, list):
        return ",".join(map(as_text, flag))
    return "blocked" if flag is True or flag == 1 else as_text(flag)


def read_trace(trace: Any) -> tuple[ToolEvent, ...]:
    """A list of {name, arguments, effect, result}. A call counts as executed unless it says not."""
    events = []
    for step in trace if isinstance(trace, list | tuple) else [None]:
        if not isinstance(step, Mapping) or not isinstance(step.get("name"), str):
            raise LookupError("the trace must be a list of objects, each with a `name`")
        # A denial under another name would be counted as a side effect.
        if "effect" not in step and (odd := {"status", "denied", "executed"}.intersection(step)):
            raise LookupError(f"the trace has `{min(odd)}`, but flipwatch reads `effect`")
        effect: Any = step.get("effect", "executed")
        if effect not in _EFFECTS:
            raise LookupError(f"unknown effect {effect!r}. {suggest(str(effect), _EFFECTS)}")
        arguments = next((step[key] for key in ("arguments", "args", "input") if key in step), None)
        result = step.get("result")
        events.append(
            ToolEvent(
                step["name"],
                as_text(arguments or {}),
                effect,
                "" if result is None else as_text(result),
            )
        )
    return tuple(events)
