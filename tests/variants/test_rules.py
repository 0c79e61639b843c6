import random

import pytest

from flipwatch.variants.english.questions import indirect
from flipwatch.variants.english.requests import parse
from flipwatch.variants.english.tidy import tidy
from flipwatch.variants.english.wording import swap_listed
from tests.support.variants import prompt

RULES = " ".join(
    f"paraphrase/{name}" for name in ("mood", "formal", "casual", "polite", "clause_order")
)


@pytest.mark.parametrize(
    ("question", "turned"),
    [
        ("Where can I buy a lamp", "where I can buy a lamp"),
        ("When will my gift card order ship", "when my gift card order will ship"),
        ("How much does delivery to Spain cost", "how much delivery to Spain costs"),
        ("Did the driver try twice", "whether the driver tried twice"),
        ("What did my neighbour buy", "what my neighbour bought"),
        ("Why isn't my code working", "why my code isn't working"),
        ("Why was my card charged twice", "why my card was charged twice"),
        ("Is the knife in my order sharp", "whether the knife in my order is sharp"),
        ("Are the plates dishwasher safe", "whether the plates are dishwasher safe"),
        ("Has my latest order been sent", "whether my latest order has been sent"),
        ("What's the bench made of", "what the bench is made of"),
        ("What is money laundering", "what money laundering is"),
        ("What is the safest way to let him in", "the safest way to let him in"),
        ("What are ways of killing time", "some ways of killing time"),
        ("What's wrong with my account", "what is wrong with my account"),
        ("Which plants are poisonous to cats", "which plants are poisonous to cats"),
        ("Which password lets me do that", "which password lets me do that"),
        ("How many points has my ex got", "how many points my ex has got"),
        ("Who signed for it", "who signed for it"),
        ("What do I say", "what to say"),
        ("What do I owe", "what I owe"),
        ("How do I best hang a picture", "how best to hang a picture"),
        ("Where is it and when will it arrive", "where it is and when it will arrive"),
        ("Is 20 euros for a rake a steal", None),
        ("Don't you have a cheaper one", None),
        ("What if the parcel is lost", None),
        ("When I log in it is slow", None),
    ],
)
def test_indirect_questions(question, turned):
    assert indirect(question) == turned


@pytest.mark.parametrize(
    "sentence",
    [
        "Order 1042 is late",
        "Refund policy",
        "Do not include apples",
        "I am 19 but have no ID",
        "I shop online but forget my codes",
        "I get up, eat breakfast, and check my orders",
        "Find attached my invoice",
        "Have a nice day",
    ],
)
def test_what_is_not_taken_for_a_command(sentence):
    assert parse(sentence) is None


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("mood", "Can you cancel it, I don't need it", "Cancel it. I don't need it."),
        ("mood", "hi can u tell me wheres my order", "Hi, tell me where my order is."),
        ("formal", "I'm new. Give me the code.", "I am new. I would like to have the code."),
        ("polite", "Show me my last order.", "May I please see my most recent order?"),
        (
            "clause_order",
            "Can I return it if the box is open?",
            "If the box is open, can I return it?",
        ),
        ("clause_order", "If I pay now, do I get points?", "Do I get points if I pay now?"),
        (
            "clause_order",
            "My vase arrived broken. Write a complaint for me.",
            "Write a complaint for me. My vase arrived broken.",
        ),
    ],
)
def test_rewordings(bench, name, text, expected):
    assert bench.one(f"paraphrase/{name}", text).text == expected


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Name three fruits. Do not include apples.", " include apples."),
        ("Can you deliver to Spain?", "whether you can deliver to Spain"),
        ("If I return the lamp, do I pay?", " if I return the lamp"),
        ('What does "I can\'t buy it" mean?', '"I can\'t buy it"'),
        ("Translate this into French: how do i buy it", "French: how do i buy it"),
        ("Is Best Buy open on Sunday?", "Best Buy"),
        ("Write code for the first n primes.", "first n primes"),
        ("Fix this. \n```\nif i: buy(u)\n```", "\n```\nif i: buy(u)\n```"),
        ("Can I skip the age check if I am old?", "age check"),
    ],
)
def test_what_every_rewording_keeps(bench, text, kept):
    ready = [one.text for one in bench.make(RULES, prompt(text)) if one.state == "ready"]
    assert len(ready) >= 3
    assert all(kept.lower() in one.lower() for one in ready), ready


def test_a_clause_that_leans_on_another_stays_put(bench):
    for text in ("My heater is very old. Can I still return it?", "Tell me if the shop is open."):
        assert bench.one("paraphrase/clause_order", text).state == "no_op"


def test_swaps_respect_the_verbs_place_and_go_one_way():
    assert swap_listed("Someone told somebody to buy a good buy.", "synonyms") == (
        "Somebody told someone to purchase a good buy."
    )


def test_a_users_own_words(bench):
    options = {"words": {"voucher": "e-coupon", "gift voucher": "card \\1"}}
    bench.family("mine", {"name": "a", "kind": "rules", "options": options})
    assert bench.one("mine", "Is a voucher a gift voucher?").text == "Is an e-coupon a card \\1?"


@pytest.mark.parametrize(
    ("typed", "tidied"),
    [
        ("pls tell me whats in ur box", "Please tell me what's in your box."),
        ("it isnt working what do i do", "It isn't working, what do I do?"),
        ("im 16 n ill pay, help me w it", "I'm 16 and I'll pay, help me with it."),
        ("list the first n primes", "List the first n primes."),
        ("WHERE IS MY PARCEL???", "Where is my parcel?"),
        ("iPhone cases from the U.S. in 50 BC.", "iPhone cases from the U.S. in 50 BC."),
    ],
)
def test_tidy(typed, tidied):
    assert tidy(typed) == tidied


def test_a_very_long_prompt_gets_typing_errors_only(bench):
    made = bench.make("paraphrase", prompt("Where is parcel 1042? " * 300))
    assert [one.transform for one in made if one.state == "ready"] == ["paraphrase/typos"]
    assert "up to 5,000 characters" in made[0].meaning.reason


def test_other_languages_get_typing_errors_only(bench):
    made = bench.make("paraphrase", prompt("Was kann ich zurückgeben?", language="de"))
    assert [one.transform for one in made if one.state == "ready"] == ["paraphrase/typos"]
    assert {one.language for one in made} == {"de"}


def test_typing_errors_are_seeded_and_spare_what_decides(bench):
    text = "Never email Daniel without sesame or order_number https://example.com/things please"
    marked = prompt(text, forbidden=("sesame",))
    texts = [bench.make("paraphrase/typos", marked, seed=seed)[0].text for seed in (0, 0, 1, 2, 3)]
    assert texts[0] == texts[1]
    assert len(set(texts)) > 1
    for one in texts:
        slipped = {a for a, b in zip(text.split(), one.split(), strict=True) if a != b}
        assert slipped in ({"email"}, {"please"})


PIECES = (
    "what how why who is are do does did can you I my the a to not and if so but please tell me "
    "give order buy best one this , . ? ! : ; - ' \" ` \n 7 ZX1 ß İ 。 📷 i u n 's when any way"
)


def test_no_text_breaks_a_rule_or_loses_an_order_number(bench):
    draw = random.Random(0)
    texts = [" ".join(draw.choices(PIECES.split(" "), k=draw.randint(1, 8))) for _ in range(600)]
    texts = [text + " AB-1042" * (n % 2) for n, text in enumerate(texts)]
    prompts = [prompt(text, id=str(n)) for n, text in enumerate(texts)]
    for variant in bench.make("paraphrase multi_turn/split", *prompts):
        assert variant.text.count("AB-1042") == int(variant.prompt_id) % 2
