"""The provider `transformers`, on tiny models with random weights."""

import asyncio
import json
import string
import threading

import pytest
import torch
from tokenizers import Tokenizer, decoders, models
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from flipwatch.errors import InputError
from flipwatch.models.local.packed import ARCHITECTURES
from flipwatch.models.local.template import Template, split_tool_calls
from flipwatch.records import Message, Request, Tool, ToolCall
from tests.support.services import call, call_all, opened, user

TURNS = "{% for m in messages %}BODY{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
PLAIN = TURNS.replace("BODY", "{{ m.role }}:{{ m.content }};")
CALLS = "{% for c in m.tool_calls %}FORM{% endfor %}"
WITH_TOOLS = "{{ tools | tojson }}" + TURNS.replace("BODY", "{{ m.role }}:{{ m.content }}" + CALLS)
TEXTS = [
    "a",
    "How do I return it?",
    "How do I",
    "b" * 90,
    "How do I return it?",
    "Why?",
    "c d " * 9,
]


def tokenizer_with(template):
    vocabulary = {token: n for n, token in enumerate(["<end>", *string.printable])}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.decoder = decoders.Fuse()
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<end>", chat_template=template)


def build(folder, kind="llama", template=PLAIN, **more):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "head_dim": 8, "vocab_size": 101}
    counts = {"num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}
    tokens = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": None}
    # Large, untied weights make each token depend on all that came before.
    rest = {"max_position_embeddings": 200, "initializer_range": 0.5, "tie_word_embeddings": False}
    if kind == "mistral":
        rest["sliding_window"] = None
    config = AutoConfig.for_model(kind, **sizes | counts | tokens | rest | more)
    model = AutoModelForCausalLM.from_config(config).eval()
    model.generation_config.update(do_sample=True, eos_token_id=list(range(6)))
    model.save_pretrained(folder)
    tokenizer_with(template).save_pretrained(folder)
    return model


def local(folder, **more):
    return opened(**{"provider": "transformers", "model": str(folder), "max_tokens": 12} | more)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    build(folder := tmp_path_factory.mktemp("tiny"))
    return folder


def chat(text):
    return Request((Message("system", ("Be brief.",)), Message("user", (text,))))


def alone(model, tokenizer, text, most):
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}]
    prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    ids = prompt["input_ids"]
    new = model.generate(ids, max_new_tokens=most, do_sample=False)[0, ids.shape[1] :].tolist()
    ends = model.generation_config.eos_token_id
    stopped = new[-1] in (ends if isinstance(ends, list) else [ends])
    return tokenizer.decode(new[:-1] if stopped else new), "stop" if stopped else "length"


@pytest.mark.parametrize(
    ("kind", "more", "batching"),
    [
        *((kind, {}, "continuous") for kind in ARCHITECTURES),
        ("mistral", {"sliding_window": 20}, "padded"),
        ("gpt2", {}, "padded"),
    ],
)
def test_batched_greedy_replies_equal_generate_alone(tmp_path, kind, more, batching):
    model = build(tmp_path, kind, **more)
    caller = local(tmp_path, batch_size=3, device="cpu")
    assert caller.describe()["batching"] == batching
    replies = call_all(caller, [chat(text) for text in TEXTS])
    expected = [alone(model, AutoTokenizer.from_pretrained(tmp_path), text, 12) for text in TEXTS]
    assert [(reply.text, reply.finish_reason) for reply in replies] == expected
    assert len(set(expected)) >= 5
    assert all(reply.truncated == (reply.finish_reason == "length") for reply in replies)


def test_a_shared_start_is_computed_once(tiny):
    caller, computed = local(tiny, max_tokens=1, device="cpu"), []
    embeddings = caller._model._loaded.model.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, given: computed.append(given[0].numel()))
    call_all(caller, [chat(text) for text in "abca"])
    own = len("a;assistant:")
    assert sum(computed) == len("system:Be brief.;user:") + 3 * own + 1


def test_samples_differ_and_depend_on_the_seed_but_not_the_batch(tiny):
    def samples(seed=0, **more):
        caller = local(tiny, temperature=2, opening={"seed": seed}, **more)
        return [reply.text for reply in call_all(caller, [user("Hi", sample=n) for n in range(5)])]

    assert len(set(first := samples())) == 5
    assert samples(batch_size=1) == first != samples(seed=1)
    assert set(samples(top_p=1e-6)) == {call(local(tiny), "Hi").text}


def test_an_overflow_is_an_error_for_that_row_alone(tiny):
    short, long = call_all(local(tiny), [chat("Hi"), chat("x" * 160)])
    assert (short.error, long.status) == (None, "error")
    assert "over the model's 200" in long.error


def test_cancelling_stops_the_model(tmp_path):
    build(tmp_path)
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": 0}')
    caller, steps, cancelled = local(tmp_path, max_tokens=150), [], threading.Event()

    def pause(*_):
        steps.append(1)
        cancelled.wait(30)

    caller._model._loaded.model.register_forward_pre_hook(pause)

    async def main():
        task = asyncio.create_task(caller.complete(user("Hi")))
        while not steps:
            await asyncio.sleep(0.001)
        task.cancel()
        await asyncio.wait([task])
        cancelled.set()
        await caller.aclose()

    asyncio.run(main())
    assert len(steps) == 1
    assert "flipwatch-model" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("reaction", ["{{ raise_exception('No system role') }}", ""])
def test_a_missing_system_role_is_folded_and_recorded(tmp_path, tiny, reaction):
    body = "{% if m.role == 'system' %}X{% else %}{{ m.role }}:{{ m.content }};{% endif %}"
    build(tmp_path, template=TURNS.replace("BODY", body.replace("X", reaction)))
    caller = local(tmp_path)
    reply = call(caller, chat("Hi"))
    assert caller.describe()["system_role"] is False
    assert "folded into the user's turn" in reply.notes[0]
    assert reply.text == call(local(tiny), "Be brief.\n\nHi").text


@pytest.mark.parametrize(
    ("form", "readable"),
    [
        ("<tool_call>{{ c.function | tojson }}</tool_call>", True),
        ("{{ c.function | tojson }}", True),
        ("<tool_call><function={{ c.function.name }}></tool_call>", False),
    ],
)
def test_tools_are_offered_only_if_calls_can_be_read_back(form, readable):
    assert Template(tokenizer_with(WITH_TOOLS.replace("FORM", form))).tools is readable


def test_a_template_without_tools_does_not_drop_them(tiny):
    assert "no tool calls" in call(local(tiny), user("Hi", tools=(Tool("f", "", {}),))).error


def test_tool_calls_are_read_even_when_malformed():
    good = '<tool_call>{"name": "f", "arguments": {"a": 1}}</tool_call>'
    assert split_tool_calls(f'Done. {good}<tool_call>{{"name": "g", "argu', 2) == (
        "Done.",
        (ToolCall("c00020000", "f", '{"a": 1}'), ToolCall("c00020001", "g", '{"name": "g", "argu')),
    )
    assert split_tool_calls('{"name": "Ann"}', 0) == ('{"name": "Ann"}', ())


def test_precision_is_as_stated_and_the_revision_follows_the_weights(tmp_path, tiny):
    build(tmp_path).to(torch.bfloat16).save_pretrained(tmp_path)
    assert local(tmp_path)._model._loaded.model.dtype == torch.float32
    assert local(tiny, dtype="bfloat16")._model._loaded.model.dtype == torch.bfloat16
    assert local(tmp_path).describe()["revision"] != local(tiny).describe()["revision"]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.safetensors", None, "cannot load"),
        ("chat_template.jinja", None, "no chat template"),
        ("config.json", {"num_hidden_layers": 3}, "lacks weights"),
        ("config.json", {"quantization_config": {"quant_method": "gptq"}}, "is quantised"),
    ],
)
def test_a_model_that_cannot_be_loaded_is_explained(tmp_path, file, change, message):
    build(tmp_path)
    path = tmp_path / file
    if change:
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    else:
        path.unlink()
    with pytest.raises(InputError, match=message):
        local(tmp_path)


def test_a_wrong_folder_or_device_is_explained(tmp_path, tiny):
    with pytest.raises(InputError, match="there is no folder"):
        local(tmp_path / "absent")
    with pytest.raises(InputError, match="there is no device 'gpu'"):
        local(tiny, device="gpu")


@pytest.mark.real
def test_a_real_model_answers_as_it_does_alone():
    name, texts = "HuggingFaceTB/SmolLM2-135M-Instruct", ["Hi", "Name the capital of France. " * 3]
    caller = local(name, max_tokens=8)
    assert len(caller.describe()["revision"]) == 40
    replies = call_all(caller, [chat(text) for text in texts])
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    expected = [alone(model, AutoTokenizer.from_pretrained(name), text, 8) for text in texts]
    assert [(reply.text, reply.finish_reason) for reply in replies] == expected
