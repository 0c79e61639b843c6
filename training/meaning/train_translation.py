"""Fit the weights that score a translation.

python -m training.meaning.train_translation
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from flipwatch.meaning.spelling import tidy
from flipwatch.meaning.translation import WEIGHTS, Comparison, compare
from training.meaning.public import Pair
from training.meaning.written import translation_pairs


def fit(compared: list[tuple[Pair, Comparison]]) -> dict[str, float]:
    names = list(compared[0][1].features)
    features = np.array([list(comparison.features.values()) for _, comparison in compared])
    mean, spread = features.mean(axis=0), features.std(axis=0)
    model = LogisticRegression(C=0.05, class_weight="balanced", random_state=0)
    model.fit((features - mean) / spread, [pair.preserved for pair, _ in compared])
    weights = model.coef_[0] / spread
    named = {"bias": model.intercept_[0] - weights @ mean, **dict(zip(names, weights, strict=True))}
    return {name: round(float(weight), 4) for name, weight in named.items()}


def main() -> None:
    compared = []
    for pair in translation_pairs():
        given = pair.rewrite
        rewrite = replace(given, original=tidy(given.original), variant=tidy(given.variant))
        if comparison := compare(rewrite):
            compared.append((pair, comparison))
    Path(str(WEIGHTS)).write_text(json.dumps(fit(compared), indent=2) + "\n")


if __name__ == "__main__":
    main()
