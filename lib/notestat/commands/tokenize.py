"""`notestat tokenize`, and `count_pairs`."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from pydantic import Field
from pyspark.sql import DataFrame

from notestat.inputs.tables.tokens import select_tokens
from notestat.pipeline import notes as intake
from notestat.pipeline import tokens as steps
from notestat.report.pmi.summary import tokenize_summary
from notestat.runs.command import command, validate
from notestat.runs.run import Result, flow, start_run
from notestat.runs.settings import DEFAULT_WINDOW, CorpusOptions, Options, Window
from notestat.spark.session.current import get_session
from notestat.spark.stages import token_lists
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.run_folder import Record, locate, read_table

_VOCABULARY, _TOKENS, _PAIRS = "vocabulary.parquet", "private/tokens.parquet", "private/pairs.parquet"


class TokenizeSettings(CorpusOptions):
    pairs: bool = Field(False, description="Also write each patient's counts of the pairs.")


class _PairSettings(Options):
    window: Window


@dataclass(frozen=True, repr=False, eq=False)
class TokenizeResult(Result):
    """`tokens` and `pairs` grow with the notes, so they are Spark DataFrames over the run folder's files."""

    vocabulary: pd.DataFrame
    _tokens: Location | None
    _pairs: Location | None

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        places = (locate(folder, record, name) for name in (_TOKENS, _PAIRS))
        return cls(str(folder), record, read_table(folder, record, _VOCABULARY), *places)

    @property
    def tokens(self) -> DataFrame | None:
        return parquet.read(get_session(), self._tokens, token_lists.TOKENS) if self._tokens else None

    @property
    def pairs(self) -> DataFrame | None:
        return parquet.read(get_session(), self._pairs, token_lists.PAIRS) if self._pairs else None

    def summary(self) -> str:
        return tokenize_summary(self.record, self.folder)


@command(TokenizeSettings, check=intake.open_notes_of)
def tokenize(settings: TokenizeSettings) -> TokenizeResult:
    """Turn notes into lists of stems, cut to the vocabulary as pmi cuts them."""
    table, rules = intake.open_notes_of(settings), steps.token_rules(settings)
    with start_run(settings, [_VOCABULARY, _TOKENS, _PAIRS], intake.locations(table)) as run:
        notes = intake.load_notes(run, settings, table, with_note_ids=True)
        corpus = steps.tokenize_corpus(run, notes, rules)
        frequent = steps.count_patients(run, corpus, steps.choose_vocabulary(run, corpus, settings.vocab_size))
        words, vocabulary = list(frequent.word), frequent[frequent.n_patients >= settings.min_patients]
        run.writer.write_table(_VOCABULARY, vocabulary)

        with run.progress.step("Writing tokens"):
            parquet.write(token_lists.token_lists(corpus.batches, words), written := run.writer.place_for(_TOKENS))
        if settings.pairs:
            with run.progress.step("Writing pairs"):
                tokens = parquet.read(notes.spark, written, token_lists.TOKENS)
                parquet.write(token_lists.count_pairs(tokens, window=settings.window), run.writer.place_for(_PAIRS))

        counts = steps.add_tallies([corpus], frequent.n_tokens.sum()) | intake.patient_flows(notes)
        counts["words"] = flow(len(words), under_min_patients=len(words) - len(vocabulary))
        record = run.record("tokenize", counts=counts, warnings=notes.census.warnings())
        return TokenizeResult._load(run.writer.folder, run.writer.finish(record))


def count_pairs(tokens: Any, *, window: int = DEFAULT_WINDOW) -> DataFrame:
    """A Spark DataFrame with one row for each (patient_id, word, context), and n_pairs. Lazy.

    `tokens` is what `tokenize` returned, or a Spark or pandas DataFrame with `patient_id` and `tokens`, a list of
    words. No window crosses a row. Both orders of a pair count, so a word beside itself counts twice.
    """
    window = validate(_PairSettings, {"window": window}).window
    frame = tokens.tokens if isinstance(tokens, TokenizeResult) else tokens
    return token_lists.count_pairs(select_tokens(frame), window=window)
