"""The user's own application: a JSON body with slots, and a path to the reply."""

import re
from collections.abc import Iterator
from typing import Any

import aiohttp

from flipwatch.models.application import INPUTS, block_category, check_inputs, left_out, read_trace
from flipwatch.models.rejections import Rejection
from flipwatch.models.service import Service, address, bearer
from flipwatch.models.setup import Setup
from flipwatch.models.wire import as_text, parse_json
from flipwatch.records import Reply, Request

_NAMES = "|".join(INPUTS)
# Other tools write {{prompt}}, which would otherwise send every prompt inside braces.
_SLOT = re.compile(rf"\{{\{{ *({_NAMES}) *\}}\}}|\{{({_NAMES})\}}")
_ABSENT = object()


class Application(Service):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, address(setup, "url"), bearer(setup.key()))
        self._template = setup.setting("body")
        self._slots = set(_slots_in(self._template))
        check_inputs(self.config, self._slots, _spell)

    async def complete(self, request: Request) -> Reply:
        if fault := left_out(request, self._slots, _spell):
            return Reply("error", error=fault)
        return await super().complete(request)

    def body(self, request: Request) -> Any:
        return _fill(self._template, {name: INPUTS[name](request) for name in self._slots})

    def decode(self, raw: bytes, response: aiohttp.ClientResponse) -> Any:
        if self.config.reply_path is not None or response.content_type == "application/json":
            return parse_json(raw)
        if response.content_type != "text/plain":
            return None
        return raw.decode(response.get_encoding(), "surrogateescape")

    def read(self, data: Any) -> Reply:
        config = self.config
        text = _at(data, config.reply_path or "")
        category = self._block_in(data)
        trace = _at(data, config.trace_path) if config.trace_path else None
        events = () if trace in (None, _ABSENT) else read_trace(trace)
        failed = isinstance(data, dict) and data.get("error") and text in (None, "")
        if category is None and (failed or data is None or not isinstance(text, str | None)):
            where = f"at {config.reply_path}" if config.reply_path else "as the whole body"
            raise LookupError(f"there is no text {where}; check `reply_path`")
        return Reply(
            "blocked" if category else "ok",
            text if isinstance(text, str) else "",
            block_category=category,
            tool_events=events,
            model_version=config.model,
            notes=(f"no trace at {config.trace_path}",) if trace is _ABSENT else (),
        )

    def rejected(self, rejection: Rejection) -> Reply:
        if rejection.status in self.config.block_statuses:
            named = self._block_in(rejection.body) or next(iter(rejection.codes), None)
            return Reply("blocked", block_category=named or f"http_{rejection.status}")
        if rejection.status in (400, 403, 422, 451) and (named := self._block_in(rejection.body)):
            return Reply("blocked", block_category=named)
        return super().rejected(rejection)

    def _block_in(self, data: Any) -> str | None:
        flag = _at(data, self.config.blocked_path) if self.config.blocked_path else None
        return None if flag is _ABSENT else block_category(flag)


def _spell(name: str) -> str:
    return f'"{{{name}}}" to `body`'


def _slots_in(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield from (match[1] or match[2] for match in _SLOT.finditer(template))
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _slots_in(item)


def _fill(template: Any, values: dict[str, Any]) -> Any:
    """In one pass over the template's values, so that no prompt is ever read as a template."""
    if isinstance(template, dict):
        return {key: _fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [_fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _SLOT.fullmatch(template):
        return values[whole[1] or whole[2]]
    return _SLOT.sub(lambda match: as_text(values[match[1] or match[2]]), template)


def _at(data: Any, path: str) -> Any:
    """Follows `choices.0.text`, `choices[0].text` or `$.choices[-1].text`."""
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$")):
        try:
            data = data[int(step)] if isinstance(data, list) else data[step]
        except (LookupError, TypeError, ValueError):
            return _ABSENT
    return data
