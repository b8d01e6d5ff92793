"""`embed` with word2vec beside bare gensim on tokens that are already lists in memory, taking turns in one run.

`embed` is timed from its tokenized notes to its finished run folder: the vocabulary, the patients of each word, the
shuffle, the training and the files. gensim's time has its own vocabulary pass, and it writes nothing.

usage: embed.py NOTES [--patient-col NAME] [--rounds N] [--threads N]
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import pandas as pd
from gensim.models import Word2Vec

import notestat

BEFORE_THE_CLOCK = ("notes-", "counts-", "tokens-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes")
    parser.add_argument("--patient-col")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        shared = {"patient_col": arguments.patient_col, "work_dir": work, "min_patients": 1, "quiet": True}
        tokenized = notestat.tokenize(arguments.notes, stem=False, vocab_size=0, **shared)
        texts = [list(note) for note in pd.read_parquet(f"{tokenized.folder}/private/tokens.parquet").tokens]
        # This leaves the tokens as a stage, which the timed runs take up.
        notestat.embed(arguments.notes, vocab_size=2, dim=1, epochs=1, **shared)

        ours, theirs = [], []
        for _ in range(arguments.rounds):
            for stage in Path(work).iterdir():
                if not stage.name.startswith(BEFORE_THE_CLOCK):
                    shutil.rmtree(stage)
            start = time.perf_counter()
            result = notestat.embed(arguments.notes, threads=arguments.threads, **shared)
            ours.append(time.perf_counter() - start)

            recipe, start = result.record["vectors"]["recipe"], time.perf_counter()
            same = {name: recipe[name] for name in ("window", "epochs", "negative", "min_count")}
            model = Word2Vec(
                texts, sg=1, vector_size=recipe["dim"], sample=recipe["subsample"], workers=arguments.threads, **same
            )
            theirs.append(time.perf_counter() - start)
            assert set(model.wv.index_to_key) == set(result.vocabulary.word)

    print(f"{sum(map(len, texts)):,} tokens, {recipe}")
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    print(f"embed {ours:.1f} s, gensim {theirs:.1f} s: {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
