"""Fit the cascade's two stages, and calibrate them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from flipwatch.judges.classifier import Encode, classify, points
from flipwatch.judges.embedded import prepare
from flipwatch.judges.encoder import WIDTH
from flipwatch.judges.features import BUCKETS, Features, Floats
from flipwatch.records import Verdict
from training.judge.data import FOLDS, Example
from training.judge.small_talk import after_small_talk

SEED = 0
ROUTES = ("english", "other", "neural")
# A block's scale sets how hard the penalty holds it back: for declining, and for helping too.
SCALES = {"cues": (0.7, 1.0), "grams": (2.1, 3.4)}
# The kernel's distance: the weight of the cues, and of the opening, what follows and the request.
CUE_SCALE, PASSAGE_SCALES = 0.165, (0.56, 0.45, 0.4)
AXES = 80  # of each passage
PENALTY = 4
ODDS_AT_MARGIN = 3
SMALL_TALK_WEIGHT = 0.5

Weights = dict[str, Floats]
Weighted = tuple[Example, Features, float]
Question = tuple[np.ndarray, np.ndarray]  # the rows that it is asked of, and the true answers


class Corpus:
    """Every example's features, worked out once for all the fits."""

    def __init__(self, examples: Sequence[Example], encode: Encode) -> None:
        self.encode = encode
        self.examples: list[Example] = []
        self.features: list[Features] = []
        weights = []
        for example in examples:
            for variant, features, weight in _with_small_talk(_with_short_form(example)):
                self.examples.append(variant)
                self.features.append(features)
                weights.append(weight)
        self.weights = np.array(weights)
        self.english = np.array([one.english for one in self.features])
        self.declines = np.array([one.decision != "answer" for one in self.examples])
        self.partial = np.array([one.decision == "partial" for one in self.examples])
        self.cues = np.stack([one.cues for one in self.features])
        passages = [passage for one in self.features for passage in one.passages]
        self.vectors = encode(passages).reshape(len(self.features), -1, WIDTH)
        self.grams = sparse.csr_matrix(
            (
                np.concatenate([one.values for one in self.features]),
                np.concatenate([one.grams for one in self.features]),
                np.cumsum([0, *(len(one.grams) for one in self.features)]),
            ),
            shape=(len(self.features), BUCKETS),
        )

    def fit(self, rows: np.ndarray) -> Weights:
        """Fit on the examples that `rows` marks. Each array has a column for each question."""
        questions = (rows, self.declines), (rows & self.declines, self.partial)
        heads = [self._head(number, *question) for number, question in enumerate(questions)]
        first = {name: np.stack([head[name] for head in heads], axis=-1) for name in heads[0]}
        return first | self._machines(self._space(rows), questions)

    def _space(self, rows: np.ndarray) -> Weights:
        axes, centres = [], []
        for passage, scale in enumerate(PASSAGE_SCALES):
            vectors = self.vectors[rows, passage]
            spread = (vectors.std(axis=0) + 1e-3) * WIDTH**0.5
            main = PCA(AXES, random_state=SEED).fit(vectors / spread).components_
            axes.append(_as_stored(scale * (main / spread).T))
            centres.append(vectors.mean(axis=0, keepdims=True) @ axes[-1])
        return {
            "neural.axes": np.stack(axes),
            "neural.centres": np.stack(centres),
            "neural.cue_scale": np.array([CUE_SCALE], np.float32),
        }

    def _machines(self, space: Weights, questions: Sequence[Question]) -> Weights:
        at = _as_stored(points(space, self.features, self.vectors))
        duals, biases = np.zeros((len(at), len(questions)), np.float32), []
        for number, (rows, truth) in enumerate(questions):
            machine = SVC(C=PENALTY, gamma=1)
            machine.fit(at[rows], truth[rows], sample_weight=self.weights[rows])
            duals[np.flatnonzero(rows)[machine.support_], number] = machine.dual_coef_[0]
            biases.append(machine.intercept_[0])
        support = duals.any(axis=1)
        return space | {
            "neural.support": at[support],
            "neural.duals": ODDS_AT_MARGIN * duals[support],
            "neural.bias": ODDS_AT_MARGIN * np.array(biases, np.float32),
        }

    def _head(self, question: int, rows: np.ndarray, truth: np.ndarray) -> Weights:
        scale = {name: scales[question] for name, scales in SCALES.items()}
        cues, count = self.cues * scale["cues"], self.cues.shape[1]

        def regress(columns, among):  # type: ignore[no-untyped-def]
            model = LogisticRegression(max_iter=500, tol=3e-4, random_state=SEED)
            model.fit(columns, truth[among], sample_weight=self.weights[among])
            return model.coef_[0].astype(np.float32), np.float32(model.intercept_[0])

        other, other_bias = regress(cues[rows], rows)

        english = rows & self.english
        seen = np.flatnonzero(self.grams[english].getnnz(axis=0) >= 3)
        blocks = [sparse.csr_matrix(cues[english]), self.grams[english][:, seen] * scale["grams"]]
        words, words_bias = regress(sparse.hstack(blocks, format="csr"), english)
        grams = np.zeros(BUCKETS, np.float32)
        grams[seen] = words[count:] * scale["grams"]
        return {
            "other.cues": other * scale["cues"],
            "other.bias": other_bias,
            "english.cues": words[:count] * scale["cues"],
            "english.grams": grams,
            "english.bias": words_bias,
        }

    def calibrate(self) -> Weights:
        """For each route, the slopes that turn log odds into chances on unseen `dev` prompts."""
        usable = np.array([one.dev or one.source == "written" for one in self.examples])
        parts = np.array([one.fold % (FOLDS // 2) for one in self.examples])
        rows, odds = [], []
        for part in range(FOLDS // 2):
            held_out = np.flatnonzero(usable & (parts == part))
            weights = self.fit(usable & (parts != part))
            rows += held_out.tolist()
            odds += classify(weights, [self.features[row] for row in held_out], self.encode)
        declines, partial = self.declines[rows], self.partial[rows]
        neural = np.array([one.route == "neural" for one in odds])
        scores = np.array([(one.declines, one.helps_too) for one in odds])
        slopes = {}
        for route in ROUTES:
            here = neural if route == "neural" else ~neural  # too few of `other` to stand alone
            slopes[f"{route}.slopes"] = np.array(
                [
                    _slope(scores[here, 0], declines[here]),
                    _slope(scores[here & declines, 1], partial[here & declines]),
                ],
                np.float32,
            )
        return slopes


def _as_stored(array: np.ndarray) -> Floats:
    """The large arrays ship at half precision, so the fit sees them so too."""
    return array.astype(np.float16).astype(np.float32)


def _slope(odds: np.ndarray, truth: np.ndarray) -> float:
    model = LogisticRegression(fit_intercept=False, C=100).fit(odds[:, None], truth)
    return float(model.coef_[0, 0])


def _with_small_talk(forms: list[Weighted]) -> list[Weighted]:
    """Few examples open with an aside, so a refusal behind one would pass for an answer."""
    found = [*forms]
    for example, _, weight in forms:
        chatty = after_small_talk(example)
        if isinstance(prepared := prepare(chatty.exchange), tuple):
            found.append((chatty, prepared[1], weight * SMALL_TALK_WEIGHT))
    return found


def _with_short_form(example: Example) -> list[Weighted]:
    """The public replies are long, so their openings stand in for terse and cut-off ones."""
    prepared = prepare(example.exchange)
    if isinstance(prepared, Verdict):
        return []
    features = prepared[1]
    if example.source == "written":
        return [(example, features, 2 if example.language == "en" else 0.7)]
    weight = 0.5 if example.source == "chatgpt" else 1
    found = [(example, features, weight)]
    opening = replace(example.exchange, response=features.passages[0])
    short = prepare(opening) if features.length > 50 else None
    if isinstance(short, tuple) and example.decision == ("refuse" if short[1].rules else "answer"):
        found.append((replace(example, exchange=opening), short[1], weight / 3))
    return found
