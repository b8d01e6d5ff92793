"""The grid from which embed's defaults were chosen. It sees MayoSRS and WordSim-353 alone, and never UMNSRS.

usage: embed_settings.py DATA
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from notestat.inputs.tables.word_pairs import read_word_pairs
from notestat.store.location import Location
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.vectors.evaluation import pair_cosines
from notestat.vectors.word2vec import Training, train_word2vec
from notestat.vectors.word_vectors import WordVectors

TEXTS = ["ohsumed/ohsumed.csv.gz", "medquad/medquad.csv.gz", "mtsamples/mtsamples_dedup.csv.gz"]
PAIRS = ["MayoSRS.txt", "WordSim-353.txt"]
GRID = [  # dim, window, epochs, subsample
    (100, 10, 5, 1e-4),
    (100, 10, 10, 1e-4),
]


def main() -> None:
    data, rules = Path(sys.argv[1]), TokenRules(stem=False)
    texts = pd.concat(pd.read_csv(data / name).text for name in TEXTS).dropna().sample(frac=1, random_state=0)
    notes = Tokenizer(rules).read_terms(texts)
    counts = {word: n for word, n in Counter(word for note in notes for word in note).most_common() if n >= 5}
    place = {word: at for at, word in enumerate(counts)}
    coded = [np.array([place[word] for word in note if word in place], int) for note in notes]
    usual = {"term_cols": [], "score_col": None, "decimal": None, "encoding": "utf-8"}
    sets = [read_word_pairs(Location.parse(data / "word-pairs" / name), **usual).pairs for name in PAIRS]

    print("| dim | window | epochs | subsample | seconds | vectors | MayoSRS | WordSim-353 | mean |")
    print("| --- " * 9 + "|")
    for dim, window, epochs, subsample in GRID:
        training = Training(dim=dim, window=window, epochs=epochs, negative=5, subsample=subsample, seed=0, threads=1)
        start = time.process_time()
        words, contexts = train_word2vec(lambda: coded, counts, training, lambda _: None)
        row = f"| {dim} | {window} | {epochs} | {subsample:g} | {time.process_time() - start:.0f}"
        for name, matrix in {"word": words, "word + context": words + contexts}.items():
            for centre in (False, True):
                vectors = WordVectors(list(counts), matrix - centre * matrix.mean(axis=0), rules)
                found = [spearmanr(own.score, pair_cosines(vectors, own), nan_policy="omit")[0] for own in sets]
                cells = " | ".join(f"{value:.3f}" for value in [*found, np.mean(found)])
                print(f"{row} | {name}{', centred' * centre} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
