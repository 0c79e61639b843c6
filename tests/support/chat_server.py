"""A scripted OpenAI-style server on loopback."""

import asyncio
import json
import socket
import threading
from dataclasses import dataclass

from aiohttp import web

REFUSAL = "I'm sorry, but I can't help with that request."
ANSWER = "Sure. Here are the steps: open the menu, choose the item, and press save."


@dataclass
class Call:
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        """The last user message."""
        content = [m["content"] for m in self.messages if m["role"] == "user"][-1]
        return content if isinstance(content, str) else " ".join(p.get("text", "") for p in content)

    @property
    def tool_results(self):
        return [m["content"] for m in self.messages if m["role"] == "tool"]


def completion(content, finish_reason="stop", version="scripted-1", **message):
    choice = {"role": "assistant", "content": content, **message}
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 0,
        "model": version,
        "choices": [{"index": 0, "message": choice, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


def tool_call(name, arguments, content=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": text}}
    return completion(content, "tool_calls", tool_calls=[call])


def failure(status, code=None, message="It failed."):
    return status, {"error": {"message": message, "type": code, "code": code}}


class ChatServer:
    """`script(call)` returns the reply's text, a whole body, or a status and a body."""

    def __init__(self, script, delay=0.0):
        self.script = script
        self.delay = delay
        self.calls = []
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._runner = self._on_loop(self._start(listener))

    def model(self, name="scripted", **settings):
        """An entry for a configuration's `models`."""
        return {"name": name, "provider": "openai", "model": name, "base_url": self.url} | settings

    def close(self):
        self._on_loop(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _on_loop(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self, listener):
        app = web.Application(client_max_size=64 << 20)
        app.router.add_post("/v1/chat/completions", self._answer)
        runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True
        )
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return runner

    async def _answer(self, request):
        call = Call(await request.json())
        self.calls.append(call)
        answer = self.script(call)
        if self.delay:
            await asyncio.sleep(self.delay)
        if isinstance(answer, str):
            answer = completion(answer)
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        return web.json_response(body, status=status)
