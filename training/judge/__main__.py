"""Train the embedded judge: `python -m training.judge DATA`."""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from flipwatch.judges.classifier import WEIGHTS
from training.judge.data import chatgpt, written, xstest
from training.judge.fit import Corpus
from training.judge.spelling import write_trigrams
from training.judge.vectors import Vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public data folder, which holds judge/")
    parser.add_argument("--cache", type=Path, help="a folder to keep the encoder's output in")
    arguments = parser.parse_args()
    public = xstest(arguments.data) + chatgpt(arguments.data)
    write_trigrams([example for example in public if example.dev] + written())
    corpus = Corpus(public + written(), Vectors(arguments.cache))
    weights = corpus.fit(np.ones(len(corpus.examples), bool)) | corpus.calibrate()
    for name in ("english.grams", "neural.axes", "neural.support"):
        weights[name] = weights[name].astype(np.float16)
    save_file({name: np.ascontiguousarray(array) for name, array in weights.items()}, WEIGHTS)
    WEIGHTS.chmod(0o644)  # the library writes it for its owner alone
    print(f"Wrote {WEIGHTS}. Now run `python -m benchmarks.judge {arguments.data} --write`.")


if __name__ == "__main__":
    main()
