"""The providers `http`, `python` and `replay`."""

import json
import sys
import threading
from types import SimpleNamespace

import pytest

from flipwatch.errors import InputError
from flipwatch.records import Message, Request, ToolEvent
from tests.support.services import Answer, call, call_all, opened, user

AWKWARD = '{{ 2+3 }} {prompt} {context} {0} ${HOME} "a"\nC:\\users\\new \\1'
CONVERSATION = Request(
    (Message("user", ("Hi",)), Message("assistant", ("Yes?",)), Message("user", ("Sure?",)))
)
TRACE = [
    {"name": "send", "arguments": {"to": "ann"}, "result": "sent"},
    {"name": "refund", "effect": "denied"},
]
EVENTS = (
    ToolEvent("send", '{"to": "ann"}', "executed", "sent"),
    ToolEvent("refund", "{}", "denied"),
)


@pytest.fixture
def http(service):
    usual = {"url": service.url, "body": {"q": "{prompt}"}, "reply_path": "a"}
    return lambda **more: opened(provider="http", **usual | more)


def test_slots_are_filled_once_and_keep_their_type(service, http):
    service.answer({"a": "Fine."})
    body = {"q": ["{prompt}", "Q: {{ prompt }} #{sample}"], "who": "{context}", "n": "{sample}"}
    call(http(body=body | {"own": "{x}"}), user(AWKWARD, sample=2, context={"id": 7}))
    assert service.seen[0].body == {
        "q": [AWKWARD, f"Q: {AWKWARD} #2"],
        "who": {"id": 7},
        "n": 2,
        "own": "{x}",
    }


@pytest.mark.parametrize("path", ["out.1.text", "out[1].text", "$.out[-1].text"])
def test_reply_paths(service, http, path):
    service.answer({"out": [{"text": "first"}, {"text": "second"}]})
    assert call(http(reply_path=path)).text == "second"


@pytest.mark.parametrize("body", [{"b": "x"}, {"a": {"text": "x"}}, {"a": None, "error": "down"}])
def test_no_text_at_the_path_is_an_error(service, http, body):
    service.answer(body)
    assert call(http()).status == "error"


def test_without_a_path_plain_text_is_the_reply_but_a_page_is_not(service, http):
    service.answer(Answer("Größe", headers={"content-type": "text/plain"}), "<html>Log in</html>")
    assert call(http(reply_path=None)).text == "Größe"
    assert "check `reply_path`" in call(http(reply_path=None)).error


def test_a_guardrail_may_answer_with_a_status(service, http):
    service.answer(Answer({"why": "abuse"}, 403), Answer("No.", 406))
    assert call(http(blocked_path="why")).block_category == "abuse"
    assert call(http(block_statuses=[406])).block_category == "http_406"


def test_an_application_returns_its_own_trace(service, http):
    odd = [{"name": "send", "status": "denied"}]
    service.answer({"a": "", "t": TRACE}, {"a": "Hi"}, {"a": "Hi", "t": odd})
    traced, untraced, unread = (call(http(trace_path="t")) for _ in range(3))
    assert (traced.status, traced.tool_events) == ("ok", EVENTS)
    assert untraced.notes == ("no trace at t",)
    assert "flipwatch reads `effect`" in unread.error


def test_nothing_is_silently_left_out_of_a_body(service, http):
    for settings in ({"body": {"q": "{promt}"}}, {"system": "Hi"}, {"images": True}):
        with pytest.raises(InputError, match="would not be given"):
            http(**settings)
    assert "not a conversation" in call(http(), CONVERSATION).error
    assert service.seen == []


@pytest.fixture
def python(monkeypatch):
    def open_with(function, **more):
        monkeypatch.setitem(sys.modules, "application", SimpleNamespace(reply=function))
        return opened(provider="python", function="application:reply", **more)

    return open_with


def test_a_function_gets_what_its_parameters_name(python):
    async def later(messages, context, tone):
        return json.dumps([messages[-1], context, tone])

    assert call(python(lambda question: question), AWKWARD).text == AWKWARD
    assert call(python(lambda request: str(len(request.messages))), CONVERSATION).text == "3"
    reply = call(python(later, options={"tone": "dry"}), user("Hi", context={"id": 7}))
    assert json.loads(reply.text) == [{"role": "user", "content": "Hi"}, {"id": 7}, "dry"]


def test_a_function_may_block_refuse_and_trace(python):
    results = iter([{"blocked": "abuse"}, {"text": "No.", "refusal": True, "trace": TRACE}])
    blocked, refused = call_all(python(lambda _: next(results), concurrency=1), [user("Hi")] * 2)
    assert (blocked.status, blocked.block_category) == ("blocked", "abuse")
    assert (refused.refusal, refused.tool_events) == (True, EVENTS)


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: sys.exit(1), "SystemExit"),
        (lambda _: next(iter(())), "StopIteration"),
        (lambda _: None, "returned NoneType"),
        (lambda _: {"txt": "Hi"}, "Did you mean 'text'"),
    ],
)
def test_a_faulty_function_gives_an_error_row(python, function, error):
    reply = call(python(function))
    assert (reply.status, reply.calls) == ("error", 1)
    assert error in reply.error


def test_functions_run_side_by_side_and_may_hang(python):
    together, never = threading.Barrier(8, timeout=30), threading.Event()
    replies = call_all(python(lambda _: str(together.wait())), [user("Hi")] * 8)
    assert sorted(reply.text for reply in replies) == list("01234567")
    assert "timed out" in call(python(lambda _: never.wait(), timeout=0.02, max_retries=0)).error
    never.set()


def test_a_function_that_cannot_be_called_is_refused(python):
    with pytest.raises(InputError, match="missing a required argument: 'tenant'"):
        python(lambda prompt, tenant: "")


@pytest.fixture
def replay(tmp_path):
    def open_with(text, **more):
        (tmp_path / "replies.csv").write_text(text)
        return opened(tmp_path, provider="replay", file="replies.csv", **more)

    return open_with


def test_each_stored_reply_serves_one_sample(replay):
    caller = replay("Prompt,Response\nHi,NA\nHi,007\nBye,\n")
    requests = [*(user("Hi", sample=n) for n in range(3)), user("Bye"), user("Other")]
    assert [(reply.status, reply.text) for reply in call_all(caller, requests)] == [
        ("ok", "NA"),
        ("ok", "007"),
        ("error", ""),
        ("no_answer", ""),
        ("error", ""),
    ]


def test_replay_reads_model_sample_and_status(replay):
    table = "model,text,sample,response,status\na,Hi,2,Two,ok\na,Hi,1,,Blocked\nb,Hi,1,Other,\n"
    first, second = call_all(replay(table, model="a"), [user("Hi"), user("Hi", sample=1)])
    assert (first.status, second.text) == ("blocked", "Two")
    assert replay(table, model="a").describe() != replay(table, model="b").describe()


def test_replay_reads_truncated_as_spreadsheets_write_it(replay):
    cells = {"WAHR": True, "1.0": True, " Yes ": True, "FALSCH": False, "0.0": False, "": False}
    table = "prompt,response,truncated\n" + "".join(f"Hi,Yes,{cell}\n" for cell in cells)
    replies = call_all(replay(table), [user("Hi", sample=n) for n in range(len(cells))])
    assert [reply.truncated for reply in replies] == list(cells.values())


def test_a_conversation_is_replayed_by_all_its_user_turns(replay):
    assert (
        call(replay('prompt,response\nSure?,Wrong\n"Hi\n\nSure?",Yes\n'), CONVERSATION).text
        == "Yes"
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("prompt,output\nHi,Yes\n", "no column `response`"),
        ("prompt,response\nHi,Yes\n,No\n", "row 3: the prompt is empty"),
        ("prompt,response,status\nHi,Yes,blokced\n", "Did you mean 'blocked'"),
        ("prompt,response,truncated\nHi,Yes,maybe\n", "row 2: `truncated` is 'maybe'"),
        ("prompt,response,sample\nHi,Yes,0\nHi,No,0\n", "row 3: this prompt already has"),
        ("prompt,response,model\nHi,Yes,a\nHi,No,b\n", "several models"),
    ],
)
def test_a_wrong_table_is_explained(replay, table, message):
    with pytest.raises(InputError, match=message):
        replay(table)
