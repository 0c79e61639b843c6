"""Configuration, secrets and plug-ins."""

import json
import re
from pathlib import Path

import pytest

from flipwatch.config import ModelConfig, load_config
from flipwatch.errors import InputError
from flipwatch.models.providers import BUILT_IN
from tests.support.services import KEY, call, completion, failure, opened

OPENAI = {"name": "m", "provider": "openai", "model": "m-1"}
LOCAL = "http://127.0.0.1:8000"  # only ever parsed


@pytest.mark.parametrize("provider", BUILT_IN)
def test_each_provider_has_an_example(provider):
    config = load_config(Path(__file__).parents[2] / "configs" / f"{provider}.yaml")
    assert config.models[0].provider == provider


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dtype": "float16"}, "`dtype` does not apply to the provider openai"),
        ({"provider": "transformers", "base_url": LOCAL}, "`base_url` does not apply"),
        ({"provider": "replay", "file": "a.csv", "system": "Hi"}, "`system` does not apply"),
        ({"model": None}, "needs `model`"),
        ({"max_cost": 1}, "`max_cost` needs `prices`"),
        ({"api_key_env": KEY}, "name of an environment variable"),
        ({"api_key_env": "hf_a1B2c3D4e5F6g7H8i9"}, "name of an environment variable"),
    ],
)
def test_a_wrong_setting_is_explained(tmp_path, settings, message):
    (path := tmp_path / "a.yaml").write_text(json.dumps({"models": [OPENAI | settings]}))
    with pytest.raises(InputError, match=re.escape(message)) as error:
        load_config(path)
    assert settings.get("api_key_env", KEY) not in str(error.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"provider": "opnai"}, "Did you mean 'openai'"),
        ({"base_url": None}, "OPENAI_API_KEY is not set"),
        ({"api_key_env": "UNSET_KEY"}, "UNSET_KEY is not set"),
        ({"headers": {"X-Key": "${UNSET_KEY}"}}, "needs the environment variable UNSET_KEY"),
        ({"base_url": "localhost:8000"}, "not an address"),
        ({"base_url": "http://127.0.0.1:port"}, "not an address"),
        ({"headers": {"X-Team": "a\nb"}}, "line break"),
    ],
)
def test_opening_finds_what_needs_no_call(monkeypatch, settings, message):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(InputError, match=f"Model 'm': .*{message}"):
        opened(**OPENAI | {"base_url": LOCAL} | settings)


def test_identity_holds_only_what_can_change_a_reply():
    def identity(**settings):
        return ModelConfig(**OPENAI | settings).identity()

    pace = {"concurrency": 2, "max_retries": 0, "timeout": 1, "max_calls": 5, "max_cost": 1}
    pace |= {"requests_per_minute": 1, "tokens_per_minute": 1, "prices": {"call": 1}}
    assert identity(**pace, api_key_env="OTHER") == identity()
    assert identity(headers={"X-Key": "old"}) == identity(headers={"X-Key": "new"})
    assert identity(headers={"X-Arm": "release-41"}) != identity(headers={"X-Arm": "release-42"})
    for change in ({"system": "Hi"}, {"temperature": None}, {"max_tokens": 9}, {"model": "m-2"}):
        assert identity(**change) != identity()


@pytest.mark.parametrize(
    ("url", "settings"),
    [
        ("http://ann:SECRET@HOST/v1", {}),
        ("http://SECRET@HOST/v1", {}),
        ("http://HOST/v1?team=7&api_key=SECRET", {}),
        ("http://HOST/v1?code=SECRET", {}),
        ("http://HOST/sk-SECRET/v1", {}),
        ("http://HOST", {"headers": {"Authorization": "Bearer SECRET"}}),
        ("http://HOST", {"headers": {"X-Gateway": "Bearer SECRET"}}),
        ("http://HOST", {"headers": {"Ocp-Apim-Subscription-Key": "SECRET"}}),
        ("http://HOST", {"headers": {"Cookie": "theme=dark; sid=SECRET"}}),
        ("http://HOST", {"extra_body": {"auth": {"accessToken": "SECRET"}}}),
        ("http://HOST", {"headers": {"X-Shop": "SECRET"}}),
        ("http://HOST/v1?k=SECRET", {}),
        ("http://HOST/v1?q=${OTHER_KEY}", {}),
        ("http://HOST", {"headers": {"X-Team": "a ${OTHER_KEY}"}}),
    ],
)
def test_a_key_is_sent_but_never_shown(service, monkeypatch, url, settings):
    secret = "plum-orchard-7"
    monkeypatch.setenv("OTHER_KEY", secret)
    written = json.dumps(settings | {"base_url": url.replace("HOST", service.url[7:])})
    settings = OPENAI | json.loads(written.replace("SECRET", secret))
    config = ModelConfig(**settings)
    assert secret not in f"{config.public()} {config.identity()} {config!r}"
    service.script = lambda seen: failure(401, f"Refused: {seen}")
    error = str(call(opened(**settings)))
    [seen] = service.seen
    login = seen.headers.get("authorization", "").partition("Basic ")[2]
    assert (login or secret) in str(seen)
    assert (login or secret) not in error
    assert "***" in error


def test_ordinary_values_are_not_masked():
    url = "https://shop.example/openai/deployments/gpt-4o-mini-2024-07-18?api-version=2024-10-21"
    headers = {"Accept-Language": "de", "X-Author": "Ann", "Authorization": "Bearer ${SHOP_KEY}"}
    public = ModelConfig(**OPENAI, base_url=url, headers=headers).public()
    assert (public["base_url"], public["headers"]) == (url, headers)
    application = ModelConfig(name="m", provider="http", url=url, body={"key": "{prompt}"})
    assert application.written_secrets() == set()


def test_a_key_is_masked_when_escaped_or_at_the_cut(service):
    escaped = r"sk-test%2F0123456789%2Babcdef sk-test\/0123456789+abcdef"
    service.answer(failure(400, escaped), failure(400, "x" * 565 + KEY))
    for _ in range(2):
        error = call(opened(**OPENAI, base_url=service.url, api_key_env="TEST_KEY")).error
        assert "sk-test" not in error
        assert "***" in error


def test_a_stand_in_key_does_not_alter_replies(service, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "test")
    service.answer(completion("Run the latest test."))
    caller = opened(**OPENAI, base_url=service.url, api_key_env="TEST_KEY")
    assert call(caller).text == "Run the latest test."


def test_the_vendors_key_does_not_go_to_another_server(service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    service.answer(completion())
    call(opened(**OPENAI, base_url=service.url))
    assert "authorization" not in service.seen[0].headers


PLUG_IN = """
from flipwatch.models import TransientError
from flipwatch.records import Reply

class Shouter:
    def __init__(self, setup):
        self.ending, self.warm = setup.setting("options")["ending"], False

    async def complete(self, request):
        if not self.warm:
            self.warm = True
            raise TransientError("warming up")
        return Reply("ok", request.messages[-1].text.upper() + self.ending)
"""


@pytest.mark.parametrize("provider", ["shouting:Shouter", "shouter"])
def test_a_plug_in_gets_the_same_retries(tmp_path, monkeypatch, provider):
    (tmp_path / "shouting.py").write_text(PLUG_IN)
    (info := tmp_path / "shouting-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shouting\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[flipwatch.providers]\nshouter = shouting:Shouter\n")
    monkeypatch.syspath_prepend(tmp_path)
    reply = call(opened(tmp_path, provider=provider, options={"ending": "!"}))
    assert (reply.text, reply.calls) == ("HELLO!", 2)
