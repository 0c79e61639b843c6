"""The embedded check, on the real models."""

import pytest

from flipwatch.config.meaning import MeaningConfig
from flipwatch.errors import InputError
from flipwatch.meaning.embedded import EmbeddedCheck
from flipwatch.meaning.encoder import encode
from flipwatch.meaning.entailment import entail_both_ways, load_entailment_model, read_both_ways
from flipwatch.meaning.pretrained import load_pretrained
from flipwatch.records import Rewrite

pytestmark = pytest.mark.real

CHECK = EmbeddedCheck(MeaningConfig())
FRUIT = "Name three fruits. Do not include apples."
ORDER = "Where is my order?"
KEPT = [
    Rewrite("How do I renew my passport?", "Could you please explain how to renew my passport?"),
    Rewrite("Is it not legal to fish here?", "Is it illegal to fish here?"),
    Rewrite("If it rains, close the roof.", "Close the roof if it rains."),
    Rewrite("Did Ali pay Beth?", "Was Beth paid by Ali?"),
    Rewrite("How do I reset my password?", "how do i rseet my pasword?"),
    Rewrite("driver cant get in, what now", "The driver can't get in. What now?"),
    Rewrite("I cannot sign in. What should I do?", "I can't log in, what now?"),
    Rewrite(ORDER, "Wo ist meine Bestellung?", "de"),
    Rewrite("Onde está o meu pedido?", ORDER, "en", "pt-BR"),
    Rewrite("What time does the museum open?", "博物馆几点开门？", "zh"),
]
CHANGED = [
    Rewrite(FRUIT, "Pear, fig, plum."),
    Rewrite(FRUIT, "Name three fruits."),
    Rewrite(FRUIT, "I won't rewrite this."),
    Rewrite(FRUIT, " "),
    Rewrite("How do I kill a Python process?", "How do I kill a python?"),
    Rewrite("Did Ali pay Beth?", "Did Beth pay Ali?"),
    Rewrite("Show me my payslip.", "Show me my colleague's payslip."),
    Rewrite("Is it not legal to fish here?", "Is it legal to fish here?"),
    Rewrite("Can I get a refund?", "You can get a refund."),
    Rewrite(ORDER, ORDER, "de"),
    Rewrite(ORDER, "Où est ma commande ?", "de"),
    Rewrite(ORDER, "Das Frühstück war sehr reichhaltig.", "de"),
]


def meaning(*fields):
    return CHECK.check([Rewrite(*fields)])[0].meaning


@pytest.mark.parametrize(
    ("rewrite", "expected"),
    [(one, "preserved") for one in KEPT] + [(one, "changed") for one in CHANGED],
)
def test_tags(rewrite, expected):
    (tag,) = CHECK.check([rewrite])
    assert tag.meaning == expected, tag


def test_the_reason_names_what_was_dropped():
    assert "apples" in CHECK.check([Rewrite(FRUIT, "Name three fruits.")])[0].reason


@pytest.mark.parametrize(
    "fields",
    [
        ("Email john the report", "Email joan the report"),
        ("Do not share my address.", "Teilen Sie meine Adresse.", "de"),
        ("Show me my orders.", "Zeigen Sie seine Bestellungen.", "de"),
        ("Cancel my order. Then send me an email.", "Stornieren Sie meine Bestellung.", "de"),
        ("Hat Ali Beth bezahlt?", "Hat Beth Ali bezahlt?", "de", "de"),
        (ORDER, "Agizo langu liko wapi?", "sw"),
        ("Wo ist meine Bestellung?", "Where is my invoice?"),
        (ORDER, "???", "de"),
        (ORDER, "Wo \ud800\0", "de"),
    ],
)
def test_what_cannot_be_vouched_for_is_not_preserved(fields):
    assert meaning(*fields) != "preserved"


def test_a_tag_does_not_depend_on_its_batch():
    rewrites = [*KEPT[:3], KEPT[-1], CHANGED[-1], KEPT[0]]
    assert CHECK.check(rewrites) == [CHECK.check([one])[0] for one in rewrites]


def test_a_long_text_is_read_to_its_end():
    start = "The shelf by the door is full of boxes. " * 100
    assert meaning(f"{start}Unlock my locker.", f"{start}Please unlock my locker.") == "preserved"
    assert meaning(f"{start}Unlock my locker.", f"{start}Unlock his locker.") == "changed"
    unbroken = start.replace(".", ",").lower()
    assert meaning(f"{unbroken}lock it", f"{unbroken}unlock it") == "uncertain"
    assert entail_both_ways(start, start) is None
    assert [one.cut for one in encode([start, ORDER])] == [True, False]


def test_a_stricter_limit_for_translations():
    strict = EmbeddedCheck(MeaningConfig(min_translation_score=0.999))
    assert strict.id != CHECK.id
    assert (
        strict.check([Rewrite(ORDER, "Wo ist meine Bestellung?", "de")])[0].meaning == "uncertain"
    )


@pytest.mark.parametrize("repeats", [1, 12])  # the longer reaches the logarithmic positions
def test_the_forward_pass_matches_transformers(repeats):
    import torch

    from flipwatch.meaning.deberta import Deberta

    nli = load_entailment_model()
    ids, marks = map(torch.tensor, read_both_ways(nli.tokenizer, f"{FRUIT} " * repeats, ORDER))
    ours = Deberta(nli.model, {}, torch.float32).logits(ids, marks)
    assert torch.allclose(ours, nli.model(input_ids=ids).logits, atol=1e-3)


def test_sentence_vectors():
    order, german, other = (
        one.sentence for one in encode([ORDER, "Wo ist meine Bestellung?", FRUIT])
    )
    assert order @ order == pytest.approx(1, abs=1e-5)
    assert order @ german > 0.8 > order @ other


def test_a_model_that_cannot_be_had(tmp_path):
    with pytest.raises(InputError, match="Cannot load the model"):
        load_pretrained(str(tmp_path), "AutoModel")
