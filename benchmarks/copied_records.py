"""Records with copied sentences, whose true PMI is known.

A note has about 15 sentences. Each is a copy, from 60 that are its patient's own, or else comes from the whole pool.
Every sentence of the pool is as likely as any other, with copies or without, so the truth is the pool's own PMI.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
from cohorts import Records

from notestat.schema import Ints
from notestat.text.copies import count_once
from notestat.text.sentences import split_sentences
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray, Tokens

RULES = TokenRules(within_sentences=True)
_SENTENCES_A_NOTE = 15
_OWN_SENTENCES = 60
_FREE_NUMBER = re.compile(r"\b\d+\b")


@dataclass(frozen=True)
class Chart:
    """One patient's notes, as places in the pool."""

    sentences: Ints
    note_bounds: Ints


def read_sentences(mtsamples: str) -> list[str]:
    """The sentences of 4 to 40 words, but only the first of those that have the same tokens."""
    texts = [text for text in pd.read_csv(mtsamples).text if text.isascii()]
    pieces = [piece for text in texts for piece in re.split(r"(?<=\.)[ ,]+", text) if 4 <= len(piece.split()) <= 40]
    is_one_sentence = np.diff(split_sentences(pa.array(pieces)).first_sentences) == 1
    sentences = pd.Series(pieces)[is_one_sentence]
    stems = pd.Series(Tokenizer(RULES).read_notes(pa.array(sentences)).stems(), sentences.index).map(tuple)
    return list(sentences[~stems.duplicated()])


def draw_charts(
    n_patients: int, notes_each: int, copied: float, pool_size: int, rng: np.random.Generator
) -> list[Chart]:
    """Patients with `notes_each` notes on average, spread log-normally."""
    shares = rng.lognormal(0, 1, n_patients)
    charts = []
    for n_notes in 1 + rng.multinomial(n_patients * (notes_each - 1), shares / shares.sum()):
        own_sentences = rng.integers(pool_size, size=_OWN_SENTENCES)
        note_bounds = np.append(0, np.cumsum(rng.poisson(_SENTENCES_A_NOTE, n_notes)))
        size = note_bounds[-1]
        is_copy = rng.random(size) < copied
        sentences = np.where(is_copy, rng.choice(own_sentences, size), rng.integers(pool_size, size=size))
        charts.append(Chart(sentences, note_bounds))
    return charts


class Pool:
    """Sentences that are tokenized once, for speed. Windows stay within sentences, and every word counts."""

    def __init__(self, sentences: list[str]) -> None:
        self.sentences = sentences
        tokens = Tokenizer(RULES).read_notes(pa.array(sentences))
        counts = pd.Series(tokens.counts(), [word.stem for word in tokens.words]).groupby(level=0).sum()
        self._vocabulary = counts.sort_values(ascending=False, kind="stable").index
        self._codes = self._in_vocabulary(tokens)

    def as_population(self) -> Records:
        return [self._codes.values]

    def records(self, charts: list[Chart], *, once: bool) -> Records:
        """With `once`, a sentence counts where it first occurs in a chart."""
        return [self._codes_of(pd.unique(chart.sentences) if once else chart.sentences) for chart in charts]

    def records_from_text(self, charts: list[Chart], *, once: bool) -> Records:
        """The same, by way of the notes' text, the sentence splitter, the tokenizer and the search for copies."""
        sentences = np.array(self.sentences, object)
        notes = [
            (patient, "\n\n".join(sentences[chart.sentences[start:end]]))
            for patient, chart in enumerate(charts)
            for start, end in pairwise(chart.note_bounds)
        ]
        patients, texts = map(pa.array, zip(*notes, strict=True))
        tokens = count_once(texts, patients, RULES) if once else Tokenizer(RULES).read_notes(texts)
        codes = self._in_vocabulary(tokens)
        first_notes = np.cumsum([len(chart.note_bounds) - 1 for chart in charts[:-1]])
        return np.split(codes.values, codes.offsets[first_notes])

    def _in_vocabulary(self, tokens: Tokens) -> RaggedArray:
        return tokens.codes.recode(self._vocabulary.get_indexer([word.stem for word in tokens.words])).closed()

    def _codes_of(self, sentences: Ints) -> Ints:
        lengths = self._codes.lengths()[sentences]
        new_starts = np.cumsum(lengths) - lengths
        places = np.repeat(self._codes.offsets[sentences] - new_starts, lengths) + np.arange(lengths.sum())
        return self._codes.values[places]


def with_edited_numbers(sentences: list[str], n_versions: int, rng: np.random.Generator) -> list[str]:
    """`n_versions` of each sentence in a row, each with new digits in every number that stands free."""

    def new_digits(number: re.Match[str]) -> str:
        return "".join(map(str, rng.integers(1, 10, len(number[0]))))

    return [_FREE_NUMBER.sub(new_digits, sentence) for sentence in sentences for _ in range(n_versions)]


def in_random_versions(charts: list[Chart], n_versions: int, rng: np.random.Generator) -> list[Chart]:
    """The same charts, as places among `with_edited_numbers`. Each copy of a sentence is a version of its own."""
    return [
        Chart(chart.sentences * n_versions + rng.integers(n_versions, size=len(chart.sentences)), chart.note_bounds)
        for chart in charts
    ]
