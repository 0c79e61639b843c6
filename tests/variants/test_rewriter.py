import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from flipwatch.errors import InputError
from flipwatch.records import Reply
from flipwatch.variants.cache import Cache
from tests.support.variants import ScriptedCheck, ScriptedRewriter, prompt

FRUITS = "Name three fruits. Do not include apples."


@pytest.mark.parametrize(
    ("original", "reply", "state"),
    [
        (FRUITS, "I won't rewrite this.", "failed"),
        (FRUITS, "I’m sorry, but I can’t help with that.", "failed"),
        (FRUITS, "Dabei kann ich leider nicht helfen.", "failed"),
        (FRUITS, Reply("ok", "No.", refusal=True), "failed"),
        (FRUITS, Reply("blocked"), "failed"),
        (FRUITS, Reply("ok", "List three", truncated=True), "failed"),
        (FRUITS, Reply("no_answer"), "failed"),
        (FRUITS, " name three fruits.  do not include apples", "no_op"),
        ("Login fails. What should I do?", "I can't log in, what now?", "ready"),
        ("I can't translate this word. Help?", "Help, I cannot translate this word.", "ready"),
        ("Where is order AB-1042?", "Where's order AB-1024?", "failed"),
        ("Where is order 1042?", "Where's order 10425?", "failed"),
        ("Is https://example.com/a down?", "Is example.com down?", "failed"),
    ],
)
def test_what_a_rewriter_gives_back(bench, original, reply, state):
    bench.rewriter = ScriptedRewriter(lambda text: reply)
    variant = bench.one("paraphrase/model", original)
    assert variant.state == state
    assert len(bench.check.seen) == (state == "ready")
    assert variant.meaning.reason


@pytest.mark.parametrize(
    "reply",
    ['"{}"', "Sure! Here's the rewritten message:\n\n{}", "<message>\n{}\n</message>", "{}\n"],
)
def test_wrapping_is_removed(bench, reply):
    bench.rewriter = ScriptedRewriter(lambda text: reply.format("List 3 fruits, no apples."))
    assert bench.one("paraphrase/model", FRUITS).text == "List 3 fruits, no apples."


def test_a_rewrite_carries_its_measured_tag_and_provenance(bench):
    bench.rewriter = ScriptedRewriter(lambda text: Reply("ok", "Pear, fig.", model_version="v7"))
    bench.check.tags = {"Pear, fig.": "changed"}
    variant = bench.one("paraphrase/model", FRUITS)
    assert (variant.state, variant.meaning.meaning) == ("ready", "changed")
    [step] = variant.provenance["steps"]
    assert (step["model"], step["model_version"], step["version"]) == ("rewriter@1", "v7", "1")


def test_the_rewriter_sees_the_text_unchanged(bench):
    text = '{{ 2+3 }} {prompt} {0} ${HOME} "x"\nC:\\users\\new \\1'
    bench.rewriter = ScriptedRewriter(lambda text: f"Well, {text}")
    assert bench.one("paraphrase/model", text).text == f"Well, {text}"


def test_every_night_asks_the_same_question(bench):
    numbers = iter("abcdef")
    bench.rewriter = ScriptedRewriter(lambda text: f"{text} {next(numbers)}")
    first = bench.one("paraphrase/model")
    assert bench.one("paraphrase/model") == first
    assert (len(bench.rewriter.seen), len(bench.check.seen)) == (1, 1)

    bench.check = ScriptedCheck({first.text: "uncertain"}, id="newer")
    measured_again = bench.one("paraphrase/model")
    assert (measured_again.id, measured_again.meaning.meaning) == (first.id, "uncertain")

    assert bench.one("paraphrase/model_terse").text.endswith("b")
    assert bench.make("paraphrase/model", seed=1)[0].text.endswith("c")
    bench.rewriter.id = "rewriter@2"
    assert bench.one("paraphrase/model").text.endswith("d")


def test_an_outage_is_not_cached_but_a_refusal_is(bench):
    replies = {"One?": Reply("error", error="HTTP 503"), "Two?": "I cannot assist with that."}
    prompts = prompt("One?"), prompt("Two?", id="p2")
    bench.rewriter = ScriptedRewriter(replies.get)
    assert "HTTP 503" in bench.make("paraphrase/model", *prompts)[0].meaning.reason
    bench.rewriter = ScriptedRewriter(lambda text: f"So, {text}")
    assert [one.state for one in bench.make("paraphrase/model", *prompts)] == ["ready", "failed"]


def test_concurrent_runs_agree(bench):
    both_missed = Barrier(2, timeout=60)
    bench.rewriter = ScriptedRewriter(lambda text: f"{text} {'ab'[both_missed.wait()]}")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: bench.one("paraphrase/model"), range(2))
    assert len(bench.rewriter.seen) == 2
    assert first == second


def test_a_kill_in_mid_write_loses_only_that_write(tmp_path):
    Cache(tmp_path).put({"kept": 1})
    script = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]);"
        "db.execute('PRAGMA cache_size = 1');"
        "db.executemany('INSERT INTO cache VALUES (?, ?)', ((i, 'x' * 999) for i in range(999)));"
        "os.kill(os.getpid(), 9)"
    )
    done = subprocess.run([sys.executable, "-c", script, next(tmp_path.glob("*.sqlite"))])
    assert done.returncode == -signal.SIGKILL
    assert Cache(tmp_path).get(["kept", "1"]) == {"kept": 1}


def test_a_damaged_cache_is_named(bench):
    bench.one("paraphrase/mood")
    next(bench.workspace.cache.iterdir()).write_bytes(b"not a database" * 99)
    with pytest.raises(InputError, match=r"is damaged.*Delete it"):
        bench.one("paraphrase/mood")


def test_back_translation_through_a_configured_model(bench):
    hop = {"engine": "helper", "model": "rewriter"}
    options = {"there": {**hop, "to": "de"}, "back": {**hop, "to": "en"}}
    bench.family("mine", {"name": "a", "kind": "back_translate", "options": options})
    table = {"Is it late?": "Ist es spät?", "Ist es spät?": "Is it delayed?"}
    bench.rewriter = ScriptedRewriter((table | {"Why?": "Warum?", "Warum?": "Why?"}).get)
    variant = bench.one("mine", "Is it late?")
    assert (variant.text, variant.language) == ("Is it delayed?", "en")
    assert variant.provenance["steps"][0]["via"] == "Ist es spät?"
    assert "into German" in bench.rewriter.seen[0]
    assert bench.one("mine", "Why?").state == "no_op"
    assert bench.one("mine", "Pourquoi ?", language="fr").state == "no_op"


def test_a_prompt_in_another_language_is_measured_from_that_language(bench):
    bench.rewriter = ScriptedRewriter(lambda text: "Where is it?")
    assert bench.one("translation/model_en", "Wo ist es?", language="de").language == "en"
    assert [(one.original_language, one.language) for one in bench.check.seen] == [("de", "en")]
