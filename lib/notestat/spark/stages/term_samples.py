"""What proposing terms needs of the notes: a sample of each candidate's passages, and the chosen ones' patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from notestat.spark.stages.plain_text import PlainNotes, map_plain_notes
from notestat.text.chunks import bytes_from_zero
from notestat.text.passages import PASSAGE, cut_passages
from notestat.text.terms.matcher import TermMatcher
from notestat.text.terms.term_list import TermList

ANY_TERM = -1

_SAMPLE = pa.schema({"term": pa.int64(), "draw": pa.int64(), **PASSAGE})
_PASSAGES_A_TERM = 200
_REACH = 60  # bytes on either side


def sample_passages(notes: DataFrame, terms: TermList) -> DataFrame:
    """For each `term`, a row of the list, the distinct passages with the lowest hashes. Lazy.

    So copied text counts once, and the sample does not depend on the notes' order.
    """
    in_batches = map_plain_notes(notes.select("text"), _Sampler(terms), _SAMPLE).dropDuplicates(["term", "draw"])
    rank = F.row_number().over(Window.partitionBy("term").orderBy("draw"))
    return in_batches.withColumn("rank", rank).where(F.col("rank") <= _PASSAGES_A_TERM).drop("rank")


def count_term_patients(mentions_by_note: DataFrame, n_seeds: int) -> DataFrame:
    """For each `term` and for `ANY_TERM`: `n_patients`, and `n_new_patients`, who have none of the seeds. Lazy.

    Each term is a concept of its own, and the seeds are the first.
    """
    mentions = mentions_by_note.select("patient_id", F.explode("mentions.concept").alias("term"))
    patients = mentions.groupBy("patient_id").agg(F.collect_set(F.col("term").cast("int")).alias("terms"))
    is_new = (F.array_min("terms") >= n_seeds).cast("int")
    uses = patients.select(F.explode(F.array_append("terms", ANY_TERM)).alias("term"), is_new.alias("is_new"))
    return uses.groupBy("term").agg(F.count("*").alias("n_patients"), F.sum("is_new").alias("n_new_patients"))


@dataclass(frozen=True)
class _Sampler:
    """The kernel. Each task gets the list alone, and builds its matcher once."""

    terms: TermList

    @cached_property
    def matcher(self) -> TermMatcher:
        return TermMatcher(self.terms)

    def __call__(self, plain: PlainNotes) -> Iterator[pa.Table]:
        found = self.matcher.find(plain.texts)
        if not len(found):
            return
        text, note_bounds = bytes_from_zero(plain.texts)
        passages = cut_passages(text, note_bounds, found.byte_start, found.byte_end, _REACH).to_pandas()
        draws = pd.util.hash_pandas_object(passages, index=False).to_numpy().view("int64")
        distinct = passages.assign(term=found.term, draw=draws).drop_duplicates(["term", "draw"])
        lowest = distinct.sort_values("draw").groupby("term").head(_PASSAGES_A_TERM)
        yield pa.Table.from_pandas(lowest, _SAMPLE, preserve_index=False)
