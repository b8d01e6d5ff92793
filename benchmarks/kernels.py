"""The arithmetic of `pmi` alone, on one core with no Spark: how much of a whole command's time cannot be overhead.

usage: kernels.py NOTES.parquet
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from notestat.cooccurrence.blocks import PairBlocks
from notestat.cooccurrence.counts import PatientCounts, count_by_patient
from notestat.cooccurrence.estimates import estimate
from notestat.cooccurrence.totals import total_up
from notestat.spark.transfer.batches import group_bounds
from notestat.text.markup import strip_notes
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray, Tokens

VOCAB_SIZE, WINDOW, MIN_PATIENTS = 1500, 2, 11
NOTES_A_CALL = 20_000
CODE_TYPE = np.dtype("<i2")
SECONDS = Counter[str]()


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    SECONDS[step] += time.process_time() - start


def tokenize(notes: pa.Table) -> list[Tokens]:
    tokenizer = Tokenizer(TokenRules())
    batches = []
    for batch in notes.to_batches(10_000):
        with timed("removing markup"):
            texts, _ = strip_notes(batch["text"])
        with timed("tokenizing"):
            batches.append(tokenizer.read_notes(texts))
    return batches


def in_vocabulary(batches: list[Tokens]) -> pa.ChunkedArray:
    """Each note's tokens, as a cell of places among the most frequent stems."""
    counts = Counter[str]()
    for tokens in batches:
        for word, n_tokens in zip(tokens.words, tokens.counts().tolist(), strict=True):
            counts[word.stem] += n_tokens
    vocabulary = pa.array([stem for stem, _ in counts.most_common(VOCAB_SIZE)])
    cells = []
    for tokens in batches:
        places = pc.index_in([word.stem for word in tokens.words], vocabulary).fill_null(-1)
        cells.append(tokens.codes.recode(places.to_numpy()).closed().as_cells(CODE_TYPE))
    return pa.chunked_array(cells)


def count(notes: pa.Table, blocks: PairBlocks) -> dict[int, list[PatientCounts]]:
    """By block, its parts. `notes` are in order of patient."""
    first_notes = group_bounds(notes["patient_id"])
    codes = RaggedArray.from_cells(notes["codes"].combine_chunks(), CODE_TYPE)
    patients_a_call = max(1, NOTES_A_CALL * len(first_notes) // len(notes))
    parts = defaultdict(list)
    for first in range(0, len(first_notes) - 1, patients_a_call):
        bounds = codes.offsets[first_notes[first : first + patients_a_call + 1]]
        groups = np.zeros(len(bounds) - 1, int)
        values = codes.values[bounds[0] : bounds[-1]]
        counts = count_by_patient(values, bounds - bounds[0], groups, n_words=VOCAB_SIZE, window=WINDOW)
        for block, part in blocks.split(counts):
            parts[block].append(part)
    return parts


def main() -> None:
    with timed("reading"):
        notes = pq.read_table(sys.argv[1], use_threads=False)
    batches = tokenize(notes)
    with timed("regrouping"):
        by_patient = pa.table({"patient_id": notes["patient_id"], "codes": in_vocabulary(batches)})
        by_patient = by_patient.sort_by("patient_id")
    n_tokens = sum(len(tokens.codes.values) for tokens in batches)
    blocks = PairBlocks.sized_for(n_tokens=n_tokens, n_words=VOCAB_SIZE, window=WINDOW, n_cores=1)
    with timed("counting"):
        parts_by_block = count(by_patient, blocks)
    for block, parts in parts_by_block.items():
        with timed("totals"):
            totals = total_up(parts, n_groups=1, n_words=VOCAB_SIZE)
        with timed("estimating"):
            estimate(parts, totals, min_patients=MIN_PATIENTS, is_column=blocks.column_words(block, VOCAB_SIZE))
    for step, seconds in SECONDS.items():
        print(f"| {step} | {seconds:.1f} |")
    print(f"| all | {SECONDS.total():.1f} |")


if __name__ == "__main__":
    main()
