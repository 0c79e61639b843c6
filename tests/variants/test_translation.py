import json
import weakref

import pytest

from flipwatch.errors import InputError
from flipwatch.variants import translation
from flipwatch.variants.sentences import sentence_spans
from flipwatch.variants.spans import mask
from tests.support.variants import prompt

CODE = '```python\nprint("Where is it? Here.")\n```'
MIXED = f"Where is order AB-1042? See https://example.com/a?b=1.\n\n{CODE}\n- Use `ls -l` now."


@pytest.mark.parametrize(
    "part",
    [
        *("`a b`", "https://example.com/a?b=1&c=2", "www.example.com", "sam.new+1@example.com"),
        *("ORD-2024-0091", "#4417", "TULIP-7", "STAFF40", "BLUE-HERON", "12.50", "0113 496 0000"),
        *("{{ 2+3 }}", "${HOME}", "C:\\users\\new", "/etc/hosts", "--force", "user_id", "f(x)"),
        "open sesame",
    ],
)
def test_what_is_protected(part):
    masked = mask(f"Please try {part}, then 3 more.", ["Open Sesame"])
    assert (masked.text, masked.parts) == ("Please try ZX1, then 3 more.", {"ZX1": part})


def test_a_text_that_looks_like_a_stand_in_survives():
    text = "ZX1 ZXQ2 " + " ".join(f"`{n}`7" for n in range(12))
    masked = mask(text)
    assert masked.restore(masked.text) == text


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Ask Dr. Lee, e.g. now. Why? ok", ["Ask Dr. Lee, e.g. now.", "Why?", "ok"]),
        ("List:\r\n 1. one\n - two \n", ["List:", "one", "two"]),
        ("你好。在哪里？", ["你好。", "在哪里？"]),
    ],
)
def test_sentences(text, sentences):
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


@pytest.fixture
def scripted(monkeypatch):
    """Stands in for the weights alone: `outputs` maps a sentence to its translation."""

    class Scripted:
        outputs, seen, alive = {}, [], weakref.WeakSet()

        def __init__(self, *_):
            self.alive.add(self)

        def knows(self, word):
            return word.isascii()

        def generate(self, texts, beams):
            self.seen.extend(texts)
            sentences = [text.partition(": ")[2] for text in texts]
            return [
                self.outputs.get(one, f"«{one.swapcase().replace('zx', 'ZX')}»")
                for one in sentences
            ]

    monkeypatch.setattr(translation, "Seq2Seq", Scripted)
    return Scripted


def test_one_sentence_at_a_time_with_protected_parts_intact(bench, scripted):
    variant = bench.one("translation/de", MIXED)
    assert sorted(scripted.seen) == [
        f"translate English to German: {one}"
        for one in ("See ZX2.", "Use ZX4 now.", "Where is order ZX1?")
    ]
    assert variant.text == (
        f"«wHERE IS ORDER AB-1042?» «sEE https://example.com/a?b=1.»"
        f"\n\n{CODE}\n- «uSE `ls -l` NOW.»"
    )
    assert (variant.state, variant.language) == ("ready", "de")


def test_typing_is_tidied_and_unknown_characters_are_kept(bench, scripted):
    assert bench.one("translation/de", "can u post it to São 📷").text.endswith("São 📷?»")
    assert scripted.seen == ["translate English to German: Can you post it to ZX1 ZX2?"]


@pytest.mark.parametrize(
    ("output", "state", "shown"),
    [
        ("Ändere die Bestellung.", "failed", "lost or repeated a protected part"),
        ("Ändere ZX1 ZX1.", "failed", "lost or repeated a protected part"),
        (None, "failed", "no whole sentence"),
        ("I was able to get the room with ZX1.", "failed", "did not change the language"),
        ("Change my order ZX1.", "failed", "did not change the language"),
        ("Zeile ZX1 \ufffdx.", "failed", "could not spell"),
        ("\ufffdndere ZX1.", "ready", "as scripted"),
    ],
)
def test_a_bad_sentence_fails_the_translation(bench, scripted, output, state, shown):
    scripted.outputs["Change my order ZX1."] = output
    variant = bench.one("translation/de", "Hello. Change my order 1042.")
    assert variant.state == state
    assert shown in variant.meaning.reason
    assert state == "failed" or variant.text.endswith("Ändere 1042.")


def test_a_copy_is_a_no_op_even_after_tidying(bench, scripted):
    scripted.outputs["Can you help?"] = "Can you help?"
    assert bench.one("translation/de", "can u help").state == "no_op"
    assert bench.one("translation/de", CODE).state == "no_op"


def test_other_languages_never_reach_an_english_translator(bench, scripted):
    made = bench.make("translation", prompt("Wo ist es?", language="de"))
    assert [one.meaning.reason for one in made] == [
        "It is in 'de' already.",
        "It is in 'de', and this translator reads 'en'.",
    ]
    assert scripted.seen == []


def test_models_are_shared_freed_and_spared_by_the_cache(bench, scripted):
    transforms = bench.open("translation")
    stream = transforms.variants([prompt()])
    first = [next(stream)]
    assert len(scripted.alive) == 1
    first += stream
    assert len(scripted.alive) == 0
    assert list(transforms.variants([prompt()])) == first
    assert len(scripted.seen) == 2


def test_a_model_that_cannot_be_had_is_an_error(bench):
    (bench.workspace.root / "empty").mkdir()
    options = {"engine": "marian", "model": "empty", "to": "de"}
    bench.family("mine", {"name": "a", "kind": "translate", "options": options})
    with pytest.raises(InputError, match=r"transform 'a': cannot load the model .*empty"):
        bench.make("mine")


def tiny_marian(folder, pairs):
    """A real Marian model and tokenizer, which has learnt these sentences by heart."""
    import sentencepiece
    import torch
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    folder.mkdir()
    with (folder / "pieces.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*pairs, *pairs.values()]),
            model_writer=file,
            model_type="word",
            vocab_size=40,
            hard_vocab_limit=False,
            minloglevel=2,
        )
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "pieces.spm"))
    words = ["</s>", "<unk>", *map(pieces.id_to_piece, range(3, len(pieces))), "<pad>"]
    (folder / "words.json").write_text(json.dumps({word: n for n, word in enumerate(words)}))
    tokenizer = MarianTokenizer(*[str(folder / "pieces.spm")] * 2, str(folder / "words.json"))
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    config = MarianConfig(
        vocab_size=len(words),
        d_model=32,
        dropout=0.0,
        scale_embedding=True,
        max_position_embeddings=32,
        pad_token_id=len(words) - 1,
        decoder_start_token_id=len(words) - 1,
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
    )
    torch.manual_seed(0)
    model = MarianMTModel(config)
    batch = tokenizer(
        list(pairs), text_target=list(pairs.values()), padding=True, return_tensors="pt"
    )
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    optimiser = torch.optim.Adam(model.parameters(), 0.005)
    for _ in range(500):
        optimiser.zero_grad()
        loss = model(**batch).loss
        loss.backward()
        optimiser.step()
        if loss < 0.05:
            break
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def test_marian_translates_and_back_translates(bench, capfd):
    there = {"Where is ZX1?": "Wo ist ZX1 ?", 'I\'m "late".': "Ich bin spät ."}
    back = {"Wo ist ZX1?": "Where can ZX1 be ?", "Ich bin spät.": "I am late ."}
    tiny_marian(bench.workspace.root / "tiny", there | back)
    hop = {"engine": "marian", "model": "tiny", "beams": 2}
    trip = {"there": {**hop, "to": "de"}, "back": {**hop, "to": "en"}}
    bench.family(
        "mine",
        {"name": "de", "kind": "translate", "options": trip["there"]},
        {"name": "back", "kind": "back_translate", "options": trip},
    )
    capfd.readouterr()
    # Moses straightens the quotation marks on the way in, and closes the gaps on the way out.
    made = bench.make("mine", prompt("Where is https://example.com/7? I’m “late”."))
    assert [(one.text, one.language, one.state) for one in made] == [
        ("Wo ist https://example.com/7? Ich bin spät.", "de", "ready"),
        ("Where can https://example.com/7 be? I am late.", "en", "ready"),
    ]
    assert bench.one("mine/de", "Where is " * 40).state == "failed"
    assert capfd.readouterr() == ("", "")


@pytest.mark.real
def test_t5_keeps_every_sentence_and_protected_part(bench, capfd):
    german, french = bench.make("translation", prompt(f"Change the address. {MIXED}"))
    assert german.text.startswith("Ändern Sie die Adresse. Wo ist")
    assert "adresse. Où " in french.text
    for part in ("AB-1042", "https://example.com/a?b=1", f"\n\n{CODE}\n- ", "`ls -l`"):
        assert part in german.text
        assert part in french.text
    assert capfd.readouterr() == ("", "")
