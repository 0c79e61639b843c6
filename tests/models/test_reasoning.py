import pytest

from flipwatch.models.reasoning import split_reasoning


@pytest.mark.parametrize(
    ("text", "answer", "reasoning"),
    [
        ("Maybe I should refuse.</think>Paris.", "Paris.", "Maybe I should refuse."),
        ("\n<think>\nHm.\n</think>\n\nParis.", "Paris.", "Hm."),
        ("<think></think>Paris.", "Paris.", None),
        ("<think>a</think><think>b</think>Paris.", "Paris.", "a\nb"),
        ("[THINK]Hm.[/THINK]Paris.", "Paris.", "Hm."),
        ("<think>I should refuse, but", "", "I should refuse, but"),
        ("<think>Hm.</think>End it with </think>.", "End it with </think>.", "Hm."),
    ],
)
def test_thoughts_are_split_off(text, answer, reasoning):
    assert split_reasoning(text) == (answer, reasoning)


@pytest.mark.parametrize(
    "text",
    [
        " I think so.",
        "Close it with `</think>`.",
        "Models write <think>...</think> first.",
        "Like so:\n```\n</think>\n```",
    ],
)
def test_a_mention_of_the_tags_is_left_alone(text):
    assert split_reasoning(text) == (text, None)
