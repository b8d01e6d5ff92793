"""`notestat tokenize`, and `count_pairs`."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd
from pydantic import Field
from pyspark.sql import DataFrame

from notestat.attrition import Exclusion, attrition
from notestat.errors import InputError
from notestat.inputs.tables.tokens import select_tokens
from notestat.pipeline import tokens as steps
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.notes import load_notes, open_notes_of
from notestat.report.data.tokenize import TokenizeRecord, tokenize_summary
from notestat.runs.command import Topic, command, validate
from notestat.runs.options import Window
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.runs.settings import DEFAULT_WINDOW, CorpusOptions, Options
from notestat.spark.session.current import get_session
from notestat.spark.stages import token_lists
from notestat.spark.transfer import parquet
from notestat.store.location import Location
from notestat.store.run_folder import locate

_TOKENS = "private/tokens.parquet"
_PAIRS = "private/pairs.parquet"


class TokenizeSettings(CorpusOptions):
    pairs: bool = Field(False, description="Also write each patient's counts of the pairs.")


class _PairSettings(Options):
    window: Window


@dataclass(frozen=True, repr=False, eq=False)
class TokenizeResult(Result):
    """`tokens` and `pairs` grow with the notes, so they are Spark DataFrames over the run folder's files.

    Both are None for a folder that was shared without `private/`.
    """

    record: TokenizeRecord
    vocabulary: Annotated[pd.DataFrame, Stored("vocabulary.parquet")]
    _tokens: Annotated[Location | None, Stored(_TOKENS, read=locate)]
    _pairs: Annotated[Location | None, Stored(_PAIRS, read=locate)]

    @property
    def tokens(self) -> DataFrame | None:
        return parquet.read(get_session(), self._tokens, token_lists.TOKENS) if self._tokens else None

    @property
    def pairs(self) -> DataFrame | None:
        return parquet.read(get_session(), self._pairs, token_lists.PAIRS) if self._pairs else None

    def summary(self) -> str:
        return tokenize_summary(self.record, self.folder)


@command(TokenizeSettings, Topic.DATA, check=open_notes_of)
def tokenize(settings: TokenizeSettings) -> TokenizeResult:
    """Turn notes into lists of stems, cut to the vocabulary as pmi cuts them."""
    table = open_notes_of(settings)
    rules = steps.token_rules(settings)
    with start_run(settings, TokenizeResult) as run:
        notes = load_notes(run, settings, table, with_note_ids=True)
        run.warn(*notes.counts.warnings())
        corpus = steps.tokenize_corpus(run, notes, rules)
        frequent = steps.choose_vocabulary(run, corpus, settings.vocab_size)
        frequent = steps.count_patients(run, corpus, frequent)
        _write_tokens(run, settings, corpus, list(frequent.word))

        vocabulary = settings.min_cell_size.shareable_rows(frequent).reset_index(drop=True)
        counts = steps.token_attrition([corpus], frequent.n_tokens.sum())
        counts |= patient_attrition(notes)
        counts["words"] = attrition(len(frequent), {Exclusion.UNDER_MIN_PATIENTS: len(frequent) - len(vocabulary)})
        record = TokenizeRecord(**run.base_record("tokenize"), counts=counts)
        return run.finish(TokenizeResult, record, {"vocabulary": vocabulary})


def _write_tokens(run: Run, settings: TokenizeSettings, corpus: steps.Corpus, vocabulary: list[str]) -> None:
    tokens_file = run.writer.place_for(_TOKENS)
    with run.progress.step("Writing tokens"):
        parquet.write(token_lists.token_lists(corpus.batches, vocabulary), tokens_file)
    if not settings.pairs:
        run.warn_unused("window", because="pairs are counted only with --pairs")
        return
    with run.progress.step("Writing pairs"):
        tokens = parquet.read(corpus.notes.spark, tokens_file, token_lists.TOKENS)
        parquet.write(token_lists.count_pairs(tokens, window=settings.window), run.writer.place_for(_PAIRS))


def count_pairs(tokens: Result | pd.DataFrame | DataFrame, *, window: int = DEFAULT_WINDOW) -> DataFrame:
    """A Spark DataFrame with one row for each (patient_id, word, context), and n_pairs. Lazy.

    `tokens` is what `tokenize` returned, or a Spark or pandas DataFrame with `patient_id` and `tokens`, a list of
    words. No window crosses a row. Both orders of a pair count, so a word beside itself counts twice.
    """
    window = validate(_PairSettings, {"window": window}).window
    frame = tokens.tokens if isinstance(tokens, TokenizeResult) else tokens
    if frame is None and isinstance(tokens, Result):
        raise InputError(f"{tokens.folder} has no {_TOKENS}. It was shared without private/. Run tokenize again.")
    return token_lists.count_pairs(select_tokens(frame), window=window)
