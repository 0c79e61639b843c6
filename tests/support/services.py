"""A scripted loopback server for any vendor's format, and short ways to call a model."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from flipwatch.config import ModelConfig
from flipwatch.models import ModelStopped, open_model
from flipwatch.records import Message, Request
from flipwatch.workspace import Workspace

KEY = "sk-test/0123456789+abcdef"


@dataclass
class Seen:
    path: str
    query: dict
    headers: dict
    body: object
    at: float = field(default_factory=time.monotonic)


@dataclass
class Answer:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


class Loopback:
    """`script` is called with each request, and gives an Answer or just a body."""

    def __init__(self):
        self.script = None
        self.seen = []
        self.busy = 0
        self._loop = asyncio.new_event_loop()
        self._runner = web.ServerRunner(web.Server(self._handle, loop=self._loop, access_log=None))
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def answer(self, *answers):
        """These in turn, and then the last for ever."""
        self.seen.clear()
        self.script = lambda _: answers[min(len(self.seen), len(answers)) - 1]

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _handle(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        seen = Seen(request.path, dict(request.query), headers, await request.json())
        self.seen.append(seen)
        answer = self.script(seen)
        if not isinstance(answer, Answer):
            answer = Answer(answer)
        self.busy += 1
        await asyncio.sleep(answer.delay)
        self.busy -= 1
        if answer.body is None:
            request.transport.abort()
        plain = isinstance(answer.body, str)
        return web.Response(
            text=answer.body if plain else json.dumps(answer.body),
            status=answer.status,
            headers={"content-type": "text/html" if plain else "application/json"} | answer.headers,
        )


def user(text, **more):
    return Request((Message("user", (text,)),), **more)


def opened(root=Path(), *, opening=None, **settings):
    config = ModelConfig(**{"name": "m"} | settings)
    return open_model(config, Workspace(root), **opening or {})


def call_all(caller, requests):
    """As the pipeline calls: `concurrency` at a time. A stop stands in its request's place."""

    async def main():
        results, pending = [None] * len(requests), enumerate(requests)

        async def work():
            for index, request in pending:
                try:
                    results[index] = await caller.complete(request)
                except ModelStopped as stop:
                    results[index] = stop

        try:
            await asyncio.gather(*(work() for _ in range(caller.concurrency)))
        finally:
            await caller.aclose()
        return results

    return asyncio.run(main())


def call(caller, request="Hello"):
    return call_all(caller, [user(request) if isinstance(request, str) else request])[0]


def completion(text="Paris.", finish="stop", usage=(11, 7), choice=None, **message):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "served-1",
        "system_fingerprint": "fp_1",
        "choices": [
            {
                "index": 0,
                "finish_reason": finish,
                "message": {"role": "assistant", "content": text} | message,
            }
            | (choice or {})
        ],
        "usage": {
            "prompt_tokens": usage[0],
            "completion_tokens": usage[1],
            "total_tokens": sum(usage),
        },
    }


def failure(status, message="It failed.", code=None, kind="api_error", headers=None, **more):
    error = {"message": message, "type": kind, "code": code, "param": None} | more
    return Answer({"error": error}, status, headers or {})
