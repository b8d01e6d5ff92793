"""A synthetic corpus for timing, made of MTSamples' sentences. By default it has the first paper's size.

Notes per patient are log-normal. A note has about 15 sentences, each as likely to be one of 60 that are its patient's
own as to be any other. The notes come in random order.

usage: corpus.py MTSAMPLES.csv OUT.parquet [--patients N] [--notes N]
"""

import argparse
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

SENTENCES_A_NOTE = 15
OWN_SENTENCES = 60
NOTES_A_ROW_GROUP = 20_000
SCHEMA = pa.schema({"patient_id": pa.string(), "text": pa.string()})


def read_sentences(path: str) -> pa.Array:
    """The sentences of 4 to 40 words in the distinct transcriptions that are ASCII."""
    table = pd.read_csv(path)
    texts = table["transcription" if "transcription" in table else "text"].dropna().drop_duplicates()
    sentences = [sentence for text in filter(str.isascii, texts) for sentence in re.split(r"(?<=\.)[ ,]+", text)]
    return pa.array([sentence for sentence in sentences if 4 <= len(sentence.split()) <= 40])


def draw_patients(random: np.random.Generator, n_patients: int, n_notes: int) -> np.ndarray:
    """Each note's patient. Every patient has at least one."""
    weights = random.lognormal(0, 1, n_patients)
    further = random.choice(n_patients, n_notes - n_patients, p=weights / weights.sum())
    return random.permutation(np.append(np.arange(n_patients), further))


def draw_notes(random: np.random.Generator, sentences: pa.Array, own: np.ndarray, patients: np.ndarray) -> pa.Table:
    lengths = random.poisson(SENTENCES_A_NOTE, len(patients))
    patient = np.repeat(patients, lengths)
    copied = own[patient, random.integers(OWN_SENTENCES, size=len(patient))]
    fresh = random.integers(len(sentences), size=len(patient))
    chosen = np.where(random.random(len(patient)) < 0.5, copied, fresh)
    by_note = pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), sentences.take(chosen))
    return pa.table([[f"p{number}" for number in patients], pc.binary_join(by_note, " ")], schema=SCHEMA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mtsamples", help="the CSV of MTSamples, with a column transcription or text")
    parser.add_argument("out")
    parser.add_argument("--patients", type=int, default=1000)
    parser.add_argument("--notes", type=int, default=415_117)
    arguments = parser.parse_args()

    random = np.random.default_rng(0)
    sentences = read_sentences(arguments.mtsamples)
    own = random.integers(len(sentences), size=(arguments.patients, OWN_SENTENCES), dtype=np.int32)
    patients = draw_patients(random, arguments.patients, arguments.notes)
    with pq.ParquetWriter(arguments.out, SCHEMA) as writer:
        for first in range(0, len(patients), NOTES_A_ROW_GROUP):
            writer.write_table(draw_notes(random, sentences, own, patients[first : first + NOTES_A_ROW_GROUP]))


if __name__ == "__main__":
    main()
