"""A Hugging Face chat model, run in this process."""

import asyncio
from typing import Any

from flipwatch.errors import InputError
from flipwatch.hashing import content_hash
from flipwatch.models.local.jobs import Decoding, Engine, Job, Worker
from flipwatch.models.local.loading import load
from flipwatch.models.local.packed import PackedEngine, can_pack, positions_depend_on_batch
from flipwatch.models.local.padded import PaddedEngine
from flipwatch.models.local.template import Template, split_tool_calls
from flipwatch.models.reasoning import split_reasoning
from flipwatch.models.setup import Setup
from flipwatch.models.wire import images_of
from flipwatch.records import Reply, Request, ToolCall


class LocalModel:
    timeout = None  # a call waits for its place in a batch, and cannot hang

    def __init__(self, setup: Setup) -> None:
        config = self._config = setup.config
        if config.temperature is None:
            raise InputError("a local model needs a `temperature`. Write 0 for greedy replies.")
        loaded = self._loaded = load(config, setup.workspace)
        if loaded.context and config.max_tokens >= loaded.context:
            raise InputError(
                f"`max_tokens` fills its context of {loaded.context} tokens. Lower it."
            )
        self._seed = setup.seed
        self._template = Template(loaded.tokenizer)
        self._decoding = Decoding(
            config.temperature, config.top_p, config.max_tokens, loaded.stop_tokens
        )
        self._packed = can_pack(loaded.model)
        size = 1 if positions_depend_on_batch(loaded.model.config) else config.batch_size
        engine: Engine = (PackedEngine if self._packed else PaddedEngine)(loaded.model, size)
        self._worker = Worker(engine)
        self._gathered: list[Job] = []
        if "concurrency" not in config.model_fields_set:
            self.concurrency = 2 * config.batch_size

    def describe(self) -> dict[str, Any]:
        return {
            "revision": self._loaded.revision,
            "dtype": self._config.dtype,
            "device": str(self._loaded.model.device),
            "batching": "continuous" if self._packed else "padded",
            "context_tokens": self._loaded.context,
            "system_role": self._template.system_role,
            "tools": self._template.tools,
        }

    async def complete(self, request: Request) -> Reply:
        if any(images_of(message) for message in request.messages):
            return Reply("error", error="the provider transformers takes no images")
        if request.tools and not self._template.tools:
            return Reply(
                "error",
                error="the model's chat template has no tool calls that flipwatch can read. "
                "Remove `tools`, or choose another model.",
            )
        prompt, notes = self._template.encode(request)
        context, most = self._loaded.context, self._config.max_tokens
        if context and len(prompt) + most > context:
            return Reply(
                "error",
                error=f"the request overflows the context: {len(prompt)} tokens and "
                f"`max_tokens` of {most} are over the model's {context}.",
            )
        seed = int(content_hash(self._seed, request.sample, prompt, length=15), 16)
        job = Job(prompt, self._decoding, seed)
        if not self._gathered:
            asyncio.get_running_loop().call_soon(self._submit)
        self._gathered.append(job)
        finish = await asyncio.wrap_future(job.finish_reason)
        text, reasoning = split_reasoning(self._template.decode(job.written))
        calls: tuple[ToolCall, ...] = ()
        if request.tools:
            text, calls = split_tool_calls(text, len(request.messages))
        return Reply(
            "ok",
            text,
            reasoning=reasoning,
            truncated=finish == "length",
            finish_reason="tool_calls" if calls and finish == "stop" else finish,
            tool_calls=calls,
            input_tokens=len(prompt),
            output_tokens=len(job.written),
            model_version=f"{self._config.model}@{self._loaded.revision[:12]}",
            notes=notes,
        )

    async def aclose(self) -> None:
        self._worker.close()

    def _submit(self) -> None:
        """Calls that were made together reach the engine together."""
        jobs, self._gathered = self._gathered, []
        self._worker.submit(jobs)
