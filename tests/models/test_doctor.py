import json

import pytest
from typer.testing import CliRunner

from flipwatch.api.doctor import doctor
from flipwatch.cli.main import app
from flipwatch.errors import InputError
from tests.support.services import KEY, completion, failure

ANSWERS = {
    "fine": completion("I can help."),
    "down": failure(500, "Out of order."),
    "locked": failure(401, f"Bad key {KEY}"),
    "thinker": completion(None, finish="length"),
}


@pytest.fixture
def workspace(tmp_path, service):
    service.script = lambda seen: ANSWERS[seen.body["model"]]
    usual = {"provider": "openai", "base_url": service.url, "api_key_env": "TEST_KEY"}
    models = [{"name": name, "model": name, "images": True} | usual for name in ANSWERS]
    keyless = models[0] | {"name": "keyless", "api_key_env": "UNSET_KEY"}
    (tmp_path / "registry").mkdir()
    every = {"models": models, "helpers": [keyless], "tools": [{"name": "send"}]}
    (tmp_path / "all.yaml").write_text(json.dumps(every))
    (tmp_path / "fine.yaml").write_text(json.dumps({"models": models[:1]}))
    return tmp_path


def test_each_model_gets_one_call_and_its_own_finding(workspace, service):
    rows = {row["model"]: row for row in doctor("all.yaml", workspace=workspace).to_pylist()}
    assert [row["result"] for row in rows.values()] == ["ok"] + ["failed"] * 4
    assert [seen.body["model"] for seen in service.seen] == list(ANSWERS)
    assert "image_url" in str(service.seen[0].body)
    assert service.seen[0].body["tools"][0]["function"]["name"] == "send"
    assert "Out of order." in rows["down"]["finding"]
    assert "key was refused" in rows["locked"]["finding"]
    assert "raise max_tokens" in rows["thinker"]["finding"]
    assert "UNSET_KEY is not set" in rows["keyless"]["finding"]
    assert KEY not in str(rows)


def test_the_command_fails_only_if_a_model_does(workspace):
    fine = CliRunner().invoke(app, ["-C", str(workspace), "doctor", "fine.yaml"])
    assert fine.exit_code == 0
    assert "It said: I can help." in fine.stdout
    mixed = CliRunner().invoke(app, ["-C", str(workspace), "doctor", "all.yaml", "--format=json"])
    assert isinstance(mixed.exception, InputError)
    assert len(json.loads(mixed.stdout)) == 5
