"""The commonest letter triples of the covered languages, which tell them from unknown ones."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence

from flipwatch.judges.language import TRIGRAMS, trigrams
from training.judge.data import Example

KEPT = 2000


def write_trigrams(examples: Sequence[Example]) -> None:
    text = " ".join(example.exchange.response for example in examples).lower()
    counts: Counter[str] = Counter()
    for word, n in Counter(re.findall(r"\b[a-z]+\b", text)).items():
        counts.update(dict.fromkeys(trigrams(word), n.bit_length()))
    commonest = sorted(counts, key=lambda gram: (-counts[gram], gram))[:KEPT]
    TRIGRAMS.write_text(textwrap.fill(" ".join(sorted(commonest)), 100) + "\n", encoding="utf-8")
