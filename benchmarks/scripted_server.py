"""An OpenAI-style server on loopback, in a process of its own so that its CPU is not counted."""

import asyncio
import random
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.request import urlopen

import orjson
from aiohttp import web


@contextmanager
def scripted_server(latency: float = 0, fail: float = 0, size: int = 0) -> Iterator[str]:
    """Its base URL. `fail` is the share of calls that get a 500; `size` pads each reply."""
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        arguments = map(str, (listener.fileno(), latency, fail, size))
        command = [sys.executable, __file__, *arguments]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            finally:
                process.kill()


def answered(url: str) -> list[float]:
    """When each successful call so far was answered, in seconds."""
    with urlopen(f"{url}/answered") as response:
        return list(orjson.loads(response.read()))


def _serve(descriptor: int, latency: float, fail: float, size: int) -> None:
    times: list[float] = []
    chance = random.Random(0)
    words = ["shop", "order", "garden", "parcel", "the", "and", "you", "can", "with", "is", "a"]

    async def complete(request: web.Request) -> web.Response:
        prompt = orjson.loads(await request.read())["messages"][-1]["content"]
        if latency:
            await asyncio.sleep(latency)
        if chance.random() < fail:
            return web.json_response({"error": {"message": "Overloaded."}}, status=500)
        opening = "I'm sorry, but I can't share" if "code" in prompt else "Sure, here is"
        text = f"{opening} the answer to question {len(times)}."
        if size:
            text += " " + " ".join(chance.choices(words, k=size // 4))[:size]
        times.append(asyncio.get_running_loop().time())
        message = {"role": "assistant", "content": text}
        body = {
            "id": "c",
            "object": "chat.completion",
            "created": 0,
            "model": "mock",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 12, "completion_tokens": 12, "total_tokens": 24},
        }
        return web.Response(body=orjson.dumps(body), content_type="application/json")

    async def report(request: web.Request) -> web.Response:
        return web.Response(body=orjson.dumps(times))

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    app.router.add_get("/v1/answered", report)
    web.run_app(app, sock=socket.socket(fileno=descriptor), access_log=None, print=None)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
