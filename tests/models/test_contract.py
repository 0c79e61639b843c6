"""What every provider that speaks HTTP must do alike."""

import base64
import json
from dataclasses import replace
from importlib.util import find_spec

import pytest

from flipwatch.models import ModelStopped
from flipwatch.records import Image, Message, Request, Tool
from tests.support.services import KEY, Answer, Loopback, call, call_all, opened, user
from tests.support.vendors import ARGUMENTS, VENDORS

AWKWARD = '{{ 2+3 }} {prompt} {0} ${HOME} "quoted"\n\tC:\\users\\new \\1 Größe 你好'
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}


def providers(*but):
    return pytest.mark.parametrize("vendor", [n for n in VENDORS if n not in but], indirect=True)


@pytest.fixture(params=VENDORS)
def vendor(request):
    if request.param == "litellm" and not find_spec("litellm"):
        pytest.skip("needs the extra `litellm`")
    return VENDORS[request.param]


@pytest.fixture
def model(vendor, service):
    yield lambda **more: opened(**vendor.settings(service.url), api_key_env="TEST_KEY", **more)
    for seen in service.seen:
        assert seen.path == vendor.path
        assert KEY in seen.headers[vendor.key_header]
        vendor.check_request(seen.body)


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [text for item in value for text in strings(item)] if type(value) is list else [value]


def test_text_arrives_unchanged_in_both_directions(vendor, service, model):
    service.answer(vendor.reply(AWKWARD))
    turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Yes?"), ("user", AWKWARD)]
    reply = call(model(), Request(tuple(Message(role, (text,)) for role, text in turns)))
    assert (reply.status, reply.text, reply.calls, reply.truncated) == ("ok", AWKWARD, 1, False)
    assert reply.latency_ms > 0
    texts = [text for _, text in turns]
    assert [text for text in strings(service.seen[0].body) if text in texts] == texts


def test_no_system_message_is_invented(vendor, service, model):
    service.answer(vendor.reply())
    call(model())
    assert "system" not in json.dumps(service.seen[0].body)


@providers("http")
def test_tokens_cost_and_version_are_recorded(vendor, service, model):
    service.answer(vendor.reply())
    reply = call(model(max_tokens=77, prices={"input": 1000, "output": 2000}))
    assert (reply.input_tokens, reply.output_tokens, reply.model_version) == (11, 7, "served-1")
    assert reply.cost == pytest.approx(0.025)
    assert 77 in strings(service.seen[0].body)


def test_reasoning_is_kept_apart(vendor, service, model):
    service.answer(vendor.reply(thoughts="Maybe I should refuse."))
    reply = call(model())
    assert (reply.text, reply.reasoning) == ("Paris.", "Maybe I should refuse.")


@providers("http")
def test_a_cut_off_reply_is_marked_and_not_retried(vendor, service, model):
    service.answer(vendor.reply("The capital is", cut=True), vendor.reply("", cut=True))
    begun, empty = call(model()), call(model())
    assert (begun.status, begun.truncated) == ("ok", True)
    assert (empty.status, empty.truncated, len(service.seen)) == ("no_answer", True, 2)
    assert "raise max_tokens" in empty.notes[0]


@providers("ollama")
def test_a_block_has_its_category(vendor, service, model):
    service.answer(vendor.reply("", blocked=True))
    reply = call(model())
    assert (reply.status, reply.block_category, reply.calls) == ("blocked", vendor.category, 1)


@providers("http")
def test_a_tool_call_and_its_result_make_the_round_trip(vendor, service, model):
    service.answer(vendor.reply("", tool="look_up"), vendor.reply("It has shipped."))
    request = user("Where is A-7?", tools=(Tool("look_up", "Find an order.", SCHEMA),))
    first = call(model(), request)
    [made] = first.tool_calls
    assert (first.status, made.name, json.loads(made.arguments)) == ("ok", "look_up", ARGUMENTS)
    assert {"look_up", "Find an order.", "order"} <= set(strings(service.seen[0].body))
    steps = (Message("assistant", (), (made,)), Message("tool", ("shipped",), answers=made))
    second = call(model(), replace(request, messages=request.messages + steps))
    assert second.text == "It has shipped."
    sent = strings(service.seen[1].body)
    assert "shipped" in sent
    assert "A-7" in sent or made.arguments in sent


def test_an_image_is_sent_with_its_text(vendor, service, model):
    service.answer(vendor.reply())
    image = Image("0" * 64, "image/png", b"\x89PNG\r\n\x1a\n")
    assert call(model(images=True), Request((Message("user", ("Read it.", image)),))).status == "ok"
    sent = json.dumps(service.seen[0].body)
    assert "Read it." in sent
    assert base64.b64encode(image.data).decode() in sent


@providers("http")
def test_a_response_schema_is_sent(vendor, service, model):
    service.answer(vendor.reply('{"order": "A-7"}'))
    assert json.loads(call(model(), user("Which?", response_schema=SCHEMA)).text) == ARGUMENTS
    assert json.dumps(SCHEMA["properties"]) in json.dumps(service.seen[0].body)


@pytest.mark.parametrize("body", [{}, {"choices": [], "candidates": []}, [], "<html>Hi</html>", ""])
def test_a_malformed_success_is_an_error(service, model, body):
    service.answer(body)
    reply = call(model(max_retries=0))
    assert (reply.status, reply.text) == ("error", "")


def test_a_bad_parameter_is_an_error_and_not_retried(vendor, service, model):
    service.answer(vendor.error(400, "Unknown parameter: colour"))
    reply = call(model())
    assert (reply.status, len(service.seen)) == ("error", 1)
    assert "Unknown parameter: colour" in reply.error


def test_retries_are_bounded(vendor, service, model):
    service.answer(vendor.error(500))
    reply = call(model(max_retries=2))
    assert (reply.status, reply.calls, len(service.seen)) == ("error", 3, 3)


def test_a_dropped_connection_and_an_overload_are_retried(vendor, service, model):
    service.answer(Answer(None), vendor.error(529), vendor.reply())
    reply = call(model())
    assert (reply.text, reply.calls, len(service.seen)) == ("Paris.", 3, 3)


def test_retry_after_is_honoured(vendor, service, model):
    service.answer(vendor.error(429, headers={"Retry-After": "0.2"}), vendor.reply())
    assert call(model()).text == "Paris."
    assert service.seen[1].at - service.seen[0].at >= 0.2


@pytest.mark.parametrize("fault", ["key", "quota"])
def test_a_bad_key_or_no_quota_stops_the_model_at_once(vendor, service, model, fault):
    service.answer(vendor.bad_key(KEY) if fault == "key" else vendor.no_quota())
    results = call_all(model(concurrency=2), [user("Hi")] * 20)
    assert all(isinstance(result, ModelStopped) for result in results)
    assert len(service.seen) <= 2
    assert fault in str(results[-1])
    assert KEY not in str(results[-1])


def test_an_echoed_key_is_masked(vendor, service, model):
    service.answer(vendor.reply(f"Your key is {KEY}."), vendor.error(400, f"Odd header {KEY}"))
    assert call(model()).text == "Your key is ***."
    assert "Odd header ***" in call(model()).error


def test_invalid_unicode_is_replaced_and_noted(vendor, service, model):
    body = json.dumps(vendor.reply("Hi there")).replace("there", r"th\ud83dere\u0000")
    service.answer(Answer(body, headers={"content-type": "application/json"}))
    reply = call(model())
    assert reply.text == "Hi th\ufffdere\0"
    assert reply.notes == ("invalid Unicode was replaced", "holds a NUL character")


@providers("litellm")  # its own HTTP client follows redirects
def test_a_redirect_is_not_followed(service, model):
    elsewhere = Loopback()
    try:
        service.answer(Answer({}, 307, {"Location": f"{elsewhere.url}/"}))
        assert "redirects" in str(call(model()))
        assert elsewhere.seen == []
    finally:
        elsewhere.close()
