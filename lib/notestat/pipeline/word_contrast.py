"""Which words one group uses more: from tokens to the table of word contrasts."""

import pandas as pd

from notestat.pipeline.tokens import Corpus
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.stages.word_counts import collect_record_lengths, count_words_by_patient
from notestat.store.stages import Stage


def record_lengths(run: Run, corpus: Corpus, vocabulary: list[str]) -> pd.DataFrame:
    """`group` and `n_tokens` of the vocabulary, which can be 0, for each patient who has a note, by `patient_id`."""
    return collect_record_lengths(_word_counts(run, corpus, vocabulary, "Measuring the records"))


def _word_counts(run: Run, corpus: Corpus, vocabulary: list[str], title: str) -> Stage:
    inputs = [corpus.stage, vocabulary]
    return spark_stage(
        run, "counts", title, inputs, lambda: count_words_by_patient(corpus.batches, vocabulary), packed=True
    )
