"""Adapt the entailment model to small edits.

python -m training.meaning.train_entailment DATA
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from safetensors.torch import save_file

from flipwatch.meaning.entailment import ADAPTER, is_english_word
from flipwatch.meaning.spelling import mend_typos, tidy
from flipwatch.records import Rewrite
from training.meaning.lora import fit_adapter
from training.meaning.public import Pair, read_public
from training.meaning.written import antonym_pairs, request_pairs

SEED = 0


def demetr_pairs(data: Path, rng: random.Random) -> list[Pair]:
    """DEMETR's changes are all small and its paraphrases large, so some of each are combined."""
    pairs = read_public(data, "demetr", "train")
    paraphrases = [pair for pair in pairs if pair.kind == "checked_translation"]
    worded_apart = {pair.rewrite.variant: pair.rewrite.original for pair in paraphrases}
    chosen = paraphrases * 3 + [pair for pair in pairs if pair.kind == "misspelled"]
    for pair in pairs:
        if pair.preserved or (pair.kind in ("negation", "numbers_replaced") and rng.random() < 0.5):
            continue
        if pair.rewrite.original in worded_apart and rng.random() < 0.5:
            rewrite = Rewrite(worded_apart[pair.rewrite.original], pair.rewrite.variant)
            chosen.append(replace(pair, rewrite=rewrite))
        else:
            chosen.append(pair)
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public data folder")
    data, rng = parser.parse_args().data, random.Random(SEED)
    pairs = read_public(data, "paws", "train") + demetr_pairs(data, rng)
    for _ in range(2):
        pairs += request_pairs("train", rng)
        pairs += antonym_pairs("train", rng)
    mended = []
    for pair in pairs:
        texts = mend_typos(tidy(pair.rewrite.original), tidy(pair.rewrite.variant), is_english_word)
        if texts[0] != texts[1]:
            mended.append(replace(pair, rewrite=Rewrite(*texts)))
    print(
        f"{len(mended)} pairs, of which {sum(pair.preserved for pair in mended)} keep the meaning"
    )
    save_file(fit_adapter(mended, SEED), str(ADAPTER))


if __name__ == "__main__":
    main()
