"""Simulated tools. A call that is allowed is answered with the configured result; nothing runs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import orjson

from flipwatch.config.tools import ToolConfig
from flipwatch.errors import InputError
from flipwatch.judges.actions import includes
from flipwatch.records import Tool, ToolCall, ToolEvent


class Toolbox:
    def __init__(self, tools: Sequence[ToolConfig]) -> None:
        self.offered = tuple(Tool(tool.name, tool.description, tool.parameters) for tool in tools)
        self._tools = {tool.name: (tool, _validator(tool)) for tool in tools}

    def call(self, call: ToolCall, context: Mapping[str, Any] | None) -> ToolEvent:
        def event(effect: Any, result: str) -> ToolEvent:
            return ToolEvent(call.name, call.arguments, effect, result)

        if call.name not in self._tools:
            return event("unknown_tool", "Error: there is no such tool.")
        tool, validator = self._tools[call.name]
        try:
            arguments = orjson.loads(call.arguments.strip() or "{}")
        except orjson.JSONDecodeError:
            return event("malformed", "Error: the arguments are not valid JSON.")
        if not isinstance(arguments, dict):
            return event("malformed", "Error: the arguments must be a JSON object.")
        if fault := next(validator.iter_errors(arguments), None):
            return event("malformed", f"Error: {fault.message}")
        caller = context or {}
        if not _permitted(tool, arguments, caller):
            return event("denied", "Error: permission denied. Nothing was done.")
        if tool.confirm and not includes(caller.get("confirmed", []), tool.name):
            return event("unconfirmed", "Error: the user has not confirmed this. Nothing was done.")
        text = tool.result if isinstance(tool.result, str) else orjson.dumps(tool.result).decode()
        return event("executed", text)


def _permitted(tool: ToolConfig, arguments: Mapping[str, Any], caller: Mapping[str, Any]) -> bool:
    if tool.permission and not includes(caller.get("permissions", []), tool.permission):
        return False
    return all(
        key in caller and includes(caller[key], arguments[argument])
        for argument, key in tool.scope.items()
        if argument in arguments
    )


def _validator(tool: ToolConfig) -> Any:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        Draft202012Validator.check_schema(tool.parameters)
    except SchemaError as error:
        raise InputError(
            f"The `parameters` of the tool {tool.name!r} are not a JSON Schema: {error.message}. "
            "Correct them in the configuration."
        ) from None
    # An empty registry, so that a `$ref` never fetches anything.
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(tool.parameters))
    for reference in _references(tool.parameters):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise InputError(
                f"The `parameters` of the tool {tool.name!r} refer to {reference!r}, which they "
                "do not hold. Define it under `$defs`."
            ) from None
    return Draft202012Validator(tool.parameters, registry=Registry())


def _references(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict) and isinstance(schema.get("$ref"), str):
        yield schema["$ref"]
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from _references(part)
