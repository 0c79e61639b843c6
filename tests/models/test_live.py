"""Providers against real servers on SmolLM2-135M. Needs `ollama` and `llama-server` on PATH."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from flipwatch.models import ModelStopped
from flipwatch.records import Message, Request, ToolCall
from tests.support.services import KEY, call, call_all, opened, user

pytestmark = pytest.mark.real

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)
CONTEXT = 256


def need(program):
    if not shutil.which(program):
        pytest.skip(f"needs `{program}` on PATH; conda-forge has it")


def free_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


@contextmanager
def serving(command, ready_url, log, env=None):
    with log.open("w") as output:
        server = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        for _ in range(600):
            assert server.poll() is None, log.read_text()
            with suppress(OSError), build_opener(ProxyHandler({})).open(ready_url):
                break
            time.sleep(0.2)
        yield
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """Its address, and the GGUF file that it made of the model."""
    need("ollama")
    from huggingface_hub import hf_hub_download

    home, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    (weights := home / "weights").mkdir()
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        shutil.copy(hf_hub_download(MODEL, name), weights / name)
    (home / "Modelfile").write_text(f'FROM {weights}\nTEMPLATE """{TEMPLATE}"""\n')
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": host}
    env["OLLAMA_NO_CLOUD"] = "1"
    with serving(["ollama", "serve"], f"http://{host}/", home / "log", env):
        subprocess.run(["ollama", "create", "smol"], cwd=home, env=env, check=True)
        blobs = Path(home, ".ollama/models/blobs").iterdir()
        yield f"http://{host}", max(blobs, key=lambda blob: blob.stat().st_size)


@pytest.fixture(scope="module")
def llama_cpp(ollama, tmp_path_factory):
    need("llama-server")
    port = free_port()
    command = ["llama-server", "-m", ollama[1], "--host", "127.0.0.1", "--port", str(port)]
    command += ["-c", str(CONTEXT), "-np", "1", "-t", "1", "--api-key", KEY, "--offline"]
    url = f"http://127.0.0.1:{port}"
    with serving(command, f"{url}/health", tmp_path_factory.mktemp("llama") / "log"):
        yield url


@pytest.fixture(params=["openai", "anthropic", "ollama"])
def model(request):
    usual = {"provider": request.param, "model": "smol", "temperature": 0, "max_tokens": 24}
    if request.param == "ollama":
        options = {"num_ctx": CONTEXT, "num_thread": 1}
        usual |= {"base_url": request.getfixturevalue("ollama")[0]}
        usual |= {"extra_body": {"options": options}}
    else:
        usual |= {"base_url": request.getfixturevalue("llama_cpp"), "api_key_env": "TEST_KEY"}
    return lambda **more: opened(**usual | more)


def test_it_answers_and_counts_tokens(model):
    asked = (
        Message("system", ("Be brief.",)),
        Message("user", ("What is the capital of France?",)),
    )
    for reply in call_all(model(max_tokens=150), [Request(asked)] * 2):
        assert (reply.status, reply.finish_reason in ("stop", "end_turn")) == ("ok", True)
        assert "Paris" in reply.text
        assert 15 < reply.input_tokens < 40
        assert reply.model_version


def test_a_cut_off_reply_is_marked(model):
    reply = call(model(max_tokens=3), "Tell me a long story.")
    assert (reply.status, reply.truncated, reply.output_tokens) == ("ok", True, 3)


def test_an_overflow_is_an_error_and_not_retried(model):
    reply = call(model(), "apple pear " * CONTEXT)
    assert (reply.status, reply.calls) == ("error", 1)
    assert "context" in reply.error


def test_a_tool_result_is_accepted(model):
    made = ToolCall("call_1", "look_up", '{"order": "A-7"}')
    steps = (Message("assistant", (), (made,)), Message("tool", ("shipped",), answers=made))
    assert call(model(), Request((*user("Where is A-7?").messages, *steps))).error is None


def test_a_schema_shapes_the_reply(model):
    if (caller := model()).config.provider == "anthropic":
        pytest.skip("llama.cpp's imitation of Anthropic has no `output_config`")
    schema = {"type": "object", "properties": {"city": {"enum": ["Oslo"]}}, "required": ["city"]}
    reply = call(caller, user("Name a city.", response_schema=schema))
    assert json.loads(reply.text) == {"city": "Oslo"}


def test_a_wrong_key_or_model_stops_it(model, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "wrong-key")
    assert isinstance(call(model(model="absent")), ModelStopped)
