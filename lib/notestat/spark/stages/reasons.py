"""The words that weigh most for each patient, from a stage of scores, and their passages, from the notes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from scipy import sparse

from notestat.prediction import reasons
from notestat.prediction.model import Model
from notestat.prediction.occurrences import AFFIRMED_LABEL, find_passages
from notestat.spark.stages.plain_text import PlainNotes
from notestat.spark.stages.reading import map_read_notes
from notestat.spark.stages.scores import unpack_scores
from notestat.spark.transfer.batches import as_one_array, map_batches
from notestat.spark.transfer.packing import unpack
from notestat.text.passages import PASSAGE
from notestat.text.reading import ReadNotes, TextChoice
from notestat.text.tokenizer import TokenRules

MAX_PASSAGES = 3  # for one patient and word

_ID = {"patient_id": pa.string()}
REASONS = pa.schema(
    {**_ID, "term": pa.string(), "contribution": pa.float64(), "word": pa.string(), "n_tokens": pa.int64()}
)
PASSAGES = pa.schema(
    {**_ID, "word": pa.string(), "note_id": pa.string(), "assertion": pa.string(), "section": pa.string(), **PASSAGE}
)
_CANDIDATES = PASSAGES.append(pa.field("place_in_note", pa.int64()))


def word_reasons(scores: DataFrame, models: list[Model], spellings: dict[str, str], n_words: int) -> DataFrame:
    """Rows of `REASONS`: each patient's `n_words` weightiest words, the anchor, and the sum of the others. Lazy.

    `scores` are rows of `SCORED`, with their shares, and `models` are by `weight_set`.
    """
    vocabulary_size = len(models[0].extractor.words)

    def explain(rows: pa.Table) -> Iterator[pa.Table]:
        for features_cell, counts_cell, shares_cell in zip(*rows.columns, strict=True):
            features, counts = unpack_scores(features_cell, counts_cell, vocabulary_size)
            values = unpack(shares_cell)["share"].to_numpy()
            shares = sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
            for weight_set, model in enumerate(models):
                places = np.flatnonzero((features.weight_set == weight_set) & (features.n_tokens > 0))
                chosen = features.iloc[places]
                contributions = reasons.word_contributions(model, chosen, counts[places], shares[places])
                table = reasons.word_reasons(model, chosen.index, contributions, spellings, n_words)
                yield pa.Table.from_pandas(table, REASONS, preserve_index=False, nthreads=1)

    return map_batches(scores.select("features", "counts", "shares"), explain, REASONS)


def candidate_passages(
    notes: DataFrame, of_words: DataFrame, model: Model, rules: TokenRules, choice: TextChoice
) -> DataFrame:
    """Each note's first passages for each `patient_id` and `word` in `of_words`, from the text that counted. Lazy."""
    anchor = model.extractor.anchor
    sets_apart_unaffirmed = model.counts_affirmed

    def list_candidates(plain: PlainNotes, read: ReadNotes) -> Iterator[pa.Table]:
        wanted = as_one_array(plain.ids["wanted"])
        rows, passages = find_passages(read, wanted, anchor, MAX_PASSAGES, sets_apart_unaffirmed=sets_apart_unaffirmed)
        for name in ("patient_id", "note_id"):
            passages = passages.append_column(name, plain.ids[name].take(rows))
        yield passages.select(_CANDIDATES.names)

    words = of_words.where(F.col("word").isNotNull())
    wanted = words.groupBy("patient_id").agg(F.collect_list("word").alias("wanted"))
    # A date is not needed here, and need not be of a type that Arrow can carry.
    explained = notes.drop("date", "note_type").join(wanted, "patient_id")
    return map_read_notes(explained, rules, choice, list_candidates, _CANDIDATES)


def few_and_varied(candidates: DataFrame) -> DataFrame:
    """Rows of `PASSAGES`: for a patient and word the first of each assertion, then the second, with no repeat. Lazy."""
    in_record_order = [F.length("note_id"), F.col("note_id"), F.col("place_in_note")]  # note 9 before note 10
    of_word = ["patient_id", "word"]
    same_text = Window.partitionBy(*of_word, "assertion", *PASSAGE).orderBy(*in_record_order)
    same_assertion = Window.partitionBy(*of_word, "assertion").orderBy(*in_record_order)
    same_word = Window.partitionBy(*of_word).orderBy("turn", F.col("assertion") != AFFIRMED_LABEL, "assertion")

    by_patient = candidates.repartition("patient_id")  # the one shuffle serves all three windows
    distinct = by_patient.withColumn("copy", F.row_number().over(same_text)).where(F.col("copy") == 1)
    in_turns = distinct.withColumn("turn", F.row_number().over(same_assertion))
    ranked = in_turns.withColumn("rank", F.row_number().over(same_word))
    return ranked.where(F.col("rank") <= MAX_PASSAGES).select(*PASSAGES.names)
