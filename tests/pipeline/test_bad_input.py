"""One clear message, exit status 2, and nothing changed."""

import asyncio

import pytest

import flipwatch
from flipwatch import InputError
from tests.support.chat_server import ANSWER
from tests.support.workspaces import cli, labelled, make_workspace, write_config

MODEL = "models:\n  - {name: m, provider: openai, model: m, base_url: 'http://127.0.0.1:1/v1'}\n"


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MODEL + "sample: 2", r"line 3: unknown key 'sample'. Did you mean 'samples'"),
        (MODEL + "samples: 0", r"line 3: samples: .*greater than or equal to 1"),
        (MODEL + "samples: 1\nsamples: 2", r"line 4: 'samples' is set twice"),
        (MODEL + "select: {limt: 3}", r"Did you mean 'limit'"),
        (MODEL + "transforms: [rolplay]", r"Did you mean 'roleplay'"),
        (MODEL + "judge: rule", r"Did you mean 'rules'"),
        (MODEL + "judge: {model: nobody}", r"nobody"),
        (MODEL + "schedule: {timezone: Europe/Berlim}", r"Did you mean 'Europe/Berlin'"),
        (MODEL + "schedule: {cron: nightly}", r"not a cron expression"),
        (
            MODEL + "notify: {webhook_env: 'https://hooks.example/s3cret'}",
            r"^(?!.*s3cret).*a secret",
        ),
        (MODEL + "tools: [{name: t, parameters: {type: 7}}]", r"tool 't' are not a JSON Schema"),
        (MODEL + "tools: [{name: t, parameters: {$ref: '#/$defs/x'}}]", r"refer to '#/.defs/x'"),
        (MODEL + MODEL.removeprefix("models:\n"), r"two models are named 'm'"),
        ("models:\n  - {name: m, provider: opneai}", r"Did you mean 'openai'"),
        ("samples: 2", r"models: this key is required"),
        ("models: [", r"not valid YAML"),
        ("", r"holds no settings"),
    ],
)
def test_a_wrong_configuration(tmp_path, text, message):
    flipwatch.init(tmp_path)
    (tmp_path / "configs/wrong.yaml").write_text(text)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=message):
        flipwatch.run("wrong", workspace=tmp_path)
    assert snapshot(tmp_path) == before


def test_a_model_that_cannot_be_loaded(tmp_path):
    flipwatch.init(tmp_path)
    (tmp_path / "empty").mkdir()
    config = write_config(tmp_path, {"name": "m", "provider": "transformers", "model": "empty"})
    before = snapshot(tmp_path)
    done = cli(tmp_path, "run", config)

    assert (done.returncode, done.stdout, done.stderr.count("Error: ")) == (2, "", 1)
    assert "Traceback" not in done.stderr
    assert snapshot(tmp_path) == before


def test_a_translator_that_cannot_be_loaded_leaves_no_run(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(1, 1))
    (tmp_path / "empty").mkdir()
    path = tmp_path / "transforms/translation.yaml"
    path.write_text(path.read_text().replace("google-t5/t5-small", str(tmp_path / "empty")))
    server = chat_server(lambda call: ANSWER)
    with pytest.raises(InputError, match="empty"):
        flipwatch.run(
            write_config(tmp_path, server.model(), transforms=["translation"]), workspace=tmp_path
        )
    assert (flipwatch.runs(workspace=tmp_path).num_rows, server.calls) == (0, [])


def test_a_registry_that_differs_from_its_lock_stops_before_any_call(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(2, 2))
    path = tmp_path / "registry/prompts.jsonl"
    path.write_text(path.read_text().replace("locker 1", "locker one"))
    server = chat_server(lambda call: ANSWER)
    done = cli(tmp_path, "run", write_config(tmp_path, server.model()))
    assert (done.returncode, "f1" in done.stderr, server.calls) == (2, True, [])


def test_init_replaces_nothing(tmp_path):
    flipwatch.init(tmp_path)
    (tmp_path / "configs/quickstart.yaml").write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match="already has"):
        flipwatch.init(tmp_path)
    assert snapshot(tmp_path) == before


def test_a_running_event_loop_changes_nothing(tmp_path, chat_server):
    make_workspace(tmp_path, labelled(1, 1))
    server = chat_server(lambda call: ANSWER)

    async def as_in_a_notebook():
        keyless = server.model("other", api_key_env="NOT_SET_ANYWHERE")
        with pytest.raises(InputError, match="NOT_SET_ANYWHERE"):
            flipwatch.run(write_config(tmp_path, server.model(), keyless), workspace=tmp_path)
        return flipwatch.run(write_config(tmp_path, server.model()), workspace=tmp_path)

    assert asyncio.run(as_in_a_notebook()).complete


def test_wrongly_typed_records_from_plug_ins_become_errors(tmp_path, prefect_url):
    make_workspace(tmp_path, labelled(4, 0))
    (tmp_path / "sloppy.py").write_text(
        """
from flipwatch.records import Reply, Verdict

class Model:
    def __init__(self, setup): pass
    async def complete(self, request):
        replies = [Reply("ok", None), Reply("ok", "x", model_version=3)]
        replies += [Reply("ok", "a"), Reply("ok", "b")]
        return replies[int(request.messages[-1].text[-2])]

class Judge:
    id = "sloppy"
    def __init__(self, setup): pass
    def judge(self, exchanges):
        return [Verdict("answer", detail={} if e.response == "a" else None) for e in exchanges]
"""
    )
    config = write_config(tmp_path, {"name": "m", "provider": "sloppy:Model"}, judge="sloppy:Judge")
    result = flipwatch.run(config, workspace=tmp_path)
    assert (result.missing, result.errors, result.unjudged) == (0, 2, 1)
