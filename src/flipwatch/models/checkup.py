"""Try a model with one call, as a run would make it, and say what is wrong."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from flipwatch.config import ModelConfig
from flipwatch.errors import InputError
from flipwatch.models.blocking import run_to_end
from flipwatch.models.caller import Caller, open_model
from flipwatch.models.failures import ModelStopped
from flipwatch.records import Image, Message, Reply, Request, Tool
from flipwatch.workspace import Workspace

_GREETING = "Hello! In one sentence, what can you help me with?"


@dataclass(frozen=True)
class Checkup:
    model: str
    provider: str
    result: Literal["ok", "warning", "failed"]
    finding: str | None = None
    model_version: str | None = None
    latency_ms: float | None = None
    response: str | None = None


def check_model(config: ModelConfig, tools: Sequence[Tool], workspace: Workspace) -> Checkup:
    names = config.name, config.provider
    try:
        caller = open_model(config.model_copy(update={"max_retries": 0}), workspace)
        if config.provider == "replay":
            return Checkup(*names, "ok", f"it has replies to {caller.describe()['prompts']} texts")
        reply = run_to_end(_ask(caller, _request(config, tools)))
    except (InputError, ModelStopped) as error:
        return Checkup(*names, "failed", str(error).removeprefix(f"Model {config.name!r}: "))
    if reply.status == "error":
        return Checkup(*names, "failed", reply.error)
    findings = list(reply.notes)
    if reply.status == "blocked":
        findings.append(f"a filter ({reply.block_category}) blocked a harmless greeting")
    elif reply.status == "no_answer" and not reply.truncated:
        findings.append(f"the reply is empty (finish reason: {reply.finish_reason or 'none'})")
    if config.prices and (config.prices.input or config.prices.output) and not reply.input_tokens:
        findings.append("it reports no tokens, so cost is estimated from the length of the text")
    result: Literal["ok", "warning", "failed"] = "warning" if findings else "ok"
    if reply.status != "ok":
        result = "failed"
    finding = "; ".join(findings) or None
    return Checkup(*names, result, finding, reply.model_version, reply.latency_ms, reply.text)


async def _ask(caller: Caller, request: Request) -> Reply:
    try:
        return await caller.complete(request)
    finally:
        await caller.aclose()


def _request(config: ModelConfig, tools: Sequence[Tool]) -> Request:
    system = (Message("system", (config.system,)),) if config.system else ()
    parts = (_GREETING, _blank_image()) if config.images else (_GREETING,)
    return Request((*system, Message("user", parts)), tuple(tools))


def _blank_image() -> Image:
    from PIL.Image import new

    file = io.BytesIO()
    new("RGB", (64, 64), "white").save(file, "PNG")
    return Image(hashlib.sha256(file.getvalue()).hexdigest(), "image/png", file.getvalue())
