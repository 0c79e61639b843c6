"""What only one service does."""

import pytest

from flipwatch.models import ModelStopped
from flipwatch.records import Message, Request, ToolCall
from tests.support.services import Answer, call, call_all, completion, failure, opened, user
from tests.support.vendors import VENDORS


@pytest.fixture
def model(service):
    return lambda name="openai", **more: opened(**VENDORS[name].settings(service.url) | more)


def test_a_refusal_field_is_a_refusal_and_null_content_is_not(service, model):
    service.answer(completion(None, refusal="I won't."), completion(None, refusal=""))
    refused, empty = call(model()), call(model())
    assert (refused.status, refused.refusal, refused.text) == ("ok", True, "I won't.")
    assert (empty.status, empty.refusal) == ("no_answer", False)


AZURE_FILTER = {"content_filter_result": {"jailbreak": {"filtered": True}, "hate": {}}}


@pytest.mark.parametrize(
    ("answer", "category"),
    [
        (failure(400, code="content_filter"), "content_filter"),
        (failure(400, code="content_filter", innererror=AZURE_FILTER), "jailbreak"),
        (failure(400, code="bio_policy"), "bio_policy"),
        (Answer({"code": "house_rule", "message": "Flat."}, 400), "house_rule"),
        (failure(403, code=403, metadata={"reasons": ["harassment"]}), "harassment"),
    ],
)
def test_a_filter_is_a_block_and_not_retried(service, model, answer, category):
    service.answer(answer)
    reply = call(model(block_codes=["house_rule"]))
    assert (reply.status, reply.block_category, len(service.seen)) == ("blocked", category, 1)


def test_an_overflow_is_not_retried_even_as_a_500(service, model):
    service.answer(failure(500, code=500, kind="exceed_context_size_error"))
    assert "overflows the context" in call(model()).error
    assert len(service.seen) == 1


def test_a_failure_inside_a_200_is_retried(service, model):
    late = Answer(failure(502, code=502).body)
    service.answer(late, completion("Sure, here", finish="error"), completion())
    reply = call(model())
    assert (reply.text, reply.calls) == ("Paris.", 3)


@pytest.mark.parametrize("status", [403, 404])
def test_a_403_or_404_stops_only_a_model_that_never_answered(service, model, status):
    service.answer(failure(status))
    assert isinstance(call(model()), ModelStopped)
    service.answer(completion(), failure(status), completion())
    replies = call_all(model(concurrency=1), [user("Hi")] * 3)
    assert [reply.status for reply in replies] == ["ok", "error", "ok"]


def test_a_reasoning_model_gets_its_own_parameters(service, model):
    service.answer(completion())
    request = Request((Message("system", ("Be brief.",)), Message("user", ("Hi",))))
    call(model(reasoning_model=True, extra_body={"reasoning_effort": "low"}), request)
    body = service.seen[0].body
    VENDORS["openai"].check_request(body)
    assert set(body) == {"model", "messages", "max_completion_tokens", "reasoning_effort"}
    assert body["messages"][0]["role"] == "developer"


@pytest.mark.parametrize(
    ("name", "settings", "sent"),
    [
        ("openai", {}, 0),
        ("openai", {"temperature": None}, "none"),
        ("anthropic", {}, "none"),
        ("anthropic", {"temperature": 0}, 0),
    ],
)
def test_temperature_can_be_left_out(service, model, name, settings, sent):
    service.answer(VENDORS[name].reply())
    call(model(name, **settings))
    assert service.seen[0].body.get("temperature", "none") == sent


@pytest.mark.parametrize(
    ("name", "written", "path"),
    [
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("anthropic", "/v1", "/v1/messages"),
        ("gemini", "/v1", "/v1/models/m-1:generateContent"),
        ("ollama", "/api", "/api/chat"),
        ("ollama", "/v1", "/api/chat"),
        ("azure", "/openai", "/openai/deployments/m-1/chat/completions"),
    ],
)
def test_base_urls_as_people_write_them(service, model, name, written, path):
    service.answer(VENDORS[name].reply())
    call(model(name, base_url=f"{service.url}{written}?team=7"))
    assert (service.seen[0].path, service.seen[0].query["team"]) == (path, "7")


def test_azure_has_a_dated_and_an_undated_api(service, model):
    service.answer(completion())
    call(model("azure"))
    call(model("azure", api_version=None))
    assert service.seen[0].query == {"api-version": "2024-10-21"}
    assert (service.seen[1].path, service.seen[1].query) == ("/openai/v1/chat/completions", {})


def test_extra_body_is_merged_at_every_depth(service, model):
    service.answer(VENDORS["ollama"].reply())
    call(model("ollama", extra_body={"options": {"num_ctx": 9, "temperature": None}}))
    assert service.seen[0].body["options"] == {"num_predict": 256, "num_ctx": 9}


def test_no_cookie_carries_one_conversation_into_the_next(service, model):
    service.answer(Answer(completion(), headers={"Set-Cookie": "session=1"}))
    call_all(model(concurrency=1), [user("Hi")] * 2)
    assert "cookie" not in service.seen[1].headers


def two_calls(signature):
    calls = (ToolCall("a", "f", "{}", signature), ToolCall("b", "f", "{broken"))
    results = (Message("tool", ("done",), answers=each) for each in calls)
    return Request((Message("user", ("Go",)), Message("assistant", ("",), calls), *results))


def test_anthropic_gets_its_thinking_back_and_all_results_in_one_turn(service, model):
    vendor = VENDORS["anthropic"]
    service.answer(vendor.reply("", thoughts="Hm.", tool="f"))
    call(model("anthropic"), two_calls(call(model("anthropic")).tool_calls[0].signature))
    vendor.check_request(body := service.seen[1].body)
    assert [[block["type"] for block in turn["content"]] for turn in body["messages"]] == [
        ["text"],
        ["thinking", "tool_use", "tool_use"],
        ["tool_result", "tool_result"],
    ]


def test_anthropic_gets_a_closed_schema_without_bounds(service, model):
    service.answer(VENDORS["anthropic"].reply())
    schema = {"type": "object", "properties": {"minimum": {"type": "number", "minimum": 0}}}
    call(model("anthropic"), user("Hi", response_schema=schema))
    assert service.seen[0].body["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"minimum": {"type": "number"}},
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("own", "sent"), [("c2ln", "c2ln"), (None, "skip_thought_signature_validator")]
)
def test_gemini_gets_a_signature_on_the_first_call(service, model, own, sent):
    service.answer(VENDORS["gemini"].reply())
    call(model("gemini"), two_calls(own))
    _, called, results = service.seen[0].body["contents"]
    assert [part.get("thoughtSignature") for part in called["parts"]] == [sent, None]
    assert len(results["parts"]) == 2


@pytest.mark.parametrize(
    ("end", "status"),
    [
        *((end, "blocked") for end in ("SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")),
        *((end, "no_answer") for end in ("LANGUAGE", "RECITATION", "OTHER")),
    ],
)
def test_gemini_finish_reasons(service, model, end, status):
    service.answer(VENDORS["gemini"].reply("Es ist", end=end))
    reply = call(model("gemini"))
    assert (reply.status, reply.finish_reason) == (status, end)


def test_gemini_blocks_a_prompt_only_with_a_reason(service, model):
    service.answer({"promptFeedback": {"blockReason": "BLOCKLIST"}}, {"promptFeedback": {}})
    assert call(model("gemini")).block_category == "BLOCKLIST"
    assert call(model("gemini")).status == "error"


def test_gemini_names_its_wait_in_the_body(service, model):
    vendor = VENDORS["gemini"]
    service.answer(vendor.error(429, details=[{"retryDelay": "0.2s"}]), vendor.reply())
    assert call(model("gemini")).text == "Paris."
    assert service.seen[1].at - service.seen[0].at >= 0.2


def test_the_environments_proxy_is_used_except_for_loopback(service, model, monkeypatch):
    monkeypatch.setenv("http_proxy", service.url.replace("//", "//ann:plum@"))
    monkeypatch.setenv("no_proxy", "other.invalid")
    service.answer(completion())
    call(model(base_url="http://shop.invalid/v1"))
    call(model())
    assert service.seen[0].headers["host"] == "shop.invalid"
    assert ["proxy-authorization" in seen.headers for seen in service.seen] == [True, False]
