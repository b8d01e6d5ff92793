"""From each patient's counts of words to the word tests, in one shuffle by shard of the vocabulary.

A shard gets its words' counts and a row for every patient. It puts the patients in order of id and fits the null
model itself, so nothing is broadcast, and no number depends on the partitions or on the shards.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy import sparse

from notestat.cooccurrence.counts import column
from notestat.cooccurrence.word_test.comparison import Comparison, Records, WordTest, compare_words
from notestat.schema import Floats, Ints
from notestat.spark.stages.word_counts import COUNTS, RECORDS
from notestat.spark.transfer import driver
from notestat.spark.transfer.batches import map_batches
from notestat.spark.transfer.packing import one_row, unpack
from notestat.spark.transfer.spill_files import PIECES, SpillFile, in_pieces, map_spill_files
from notestat.store.stages import Stage

# A shard's counts are held in memory, in about 100 bytes each at the peak.
_MAX_COUNTS_A_SHARD = 8_000_000
_COUNTS_FOR_ONE_SHARD = 500_000
_FIRST_SENDER = ""  # no patient's id is blank
_TESTS = pa.schema(
    {"shard": pa.int32(), "contrast": pa.int32(), "shift": pa.float64(), "test": pa.string(), "rows": pa.binary()}
)


@dataclass(frozen=True)
class WordTestPlan:
    """The word `words[i]` is column `i // n_shards` of the shard `i % n_shards`."""

    n_vocabulary: int
    words: Ints  # the places in the vocabulary of those that some contrast may test
    n_shards: int
    contrasts: list[tuple[int, int]]
    reference_words: list[Ints]  # by contrast
    removes_shift: bool
    adjusts_for_length: bool

    @staticmethod
    def shards_for(n_counts: int) -> int:
        """Each shard sends the patients through the shuffle again, so few are used."""
        to_fit_in_memory = n_counts / _MAX_COUNTS_A_SHARD
        to_share_the_work = math.sqrt(n_counts / _COUNTS_FOR_ONE_SHARD)
        return max(1, math.ceil(to_fit_in_memory), math.ceil(to_share_the_work))


def covariates_in_pieces(covariates: pd.DataFrame) -> pd.DataFrame:
    """Rows of `PIECES` for `compare_groups`. `covariates` has a row for each patient with a token, in order of id."""
    table = pa.table({str(place): values for place, values in enumerate(covariates.to_numpy(float).T)})
    return in_pieces([table, COUNTS.empty_table()], key=0, sender=_FIRST_SENDER).cast(PIECES).to_pandas()


def compare_groups(word_counts: DataFrame, plan: WordTestPlan, covariate_pieces: DataFrame | None) -> DataFrame:
    """A row for each shard and contrast, from a stage of `count_words_by_patient`. Lazy."""
    has_covariates = covariate_pieces is not None

    def send_to_shards(rows: pa.Table) -> Iterator[pa.Table]:
        for sender, patients, counts in zip(rows["sender"], rows["patients"], rows["counts"], strict=True):
            for shard, tables in enumerate(_split(unpack(patients, RECORDS), unpack(counts, COUNTS), plan)):
                yield in_pieces(tables, key=shard, sender=sender.as_py())

    def test_shard(spill_file: SpillFile) -> Iterator[pa.Table]:
        words = plan.words[spill_file.key :: plan.n_shards]
        shard = _Shard.read(spill_file, len(words), has_covariates=has_covariates)
        for contrast, compared in enumerate(plan.contrasts):
            counts, records = shard.of_contrast(contrast, compared)
            comparison = compare_words(
                counts, records, removes_shift=plan.removes_shift, adjusts_for_length=plan.adjusts_for_length
            )
            rows = comparison.rows.assign(word=words[comparison.rows.index])
            yield one_row(
                shard=spill_file.key,
                contrast=contrast,
                shift=comparison.shift,
                test=comparison.test.value,
                rows=pa.Table.from_pandas(rows, preserve_index=False, nthreads=1),
            )

    pieces = map_batches(word_counts, send_to_shards, PIECES)
    if covariate_pieces is not None:
        every_shard = F.explode(F.sequence(F.lit(0), F.lit(plan.n_shards - 1)))
        pieces = pieces.unionByName(covariate_pieces.withColumn("key", every_shard))
    return map_spill_files(pieces, test_shard, _TESTS)


def collect_comparisons(stage: Stage, plan: WordTestPlan) -> list[Comparison]:
    """One for each contrast, with its rows by the word's place in the vocabulary, from a stage of `compare_groups`."""
    parts = driver.collect(stage, "shards of words").set_index(["contrast", "shard"]).sort_index()
    driver.check_each_once(stage, parts.index)
    driver.check_complete(stage, len(parts), plan.n_shards * len(plan.contrasts), "shards of words")
    comparisons = []
    for _, shards in parts.groupby("contrast"):
        rows = pa.concat_tables(unpack(pa.scalar(cell)) for cell in shards["rows"]).to_pandas()
        first = shards.iloc[0]  # every shard has all the patients, and so the same shift and test
        shift = None if pd.isna(first["shift"]) else float(first["shift"])
        comparisons.append(Comparison(rows.set_index("word").sort_index(), shift, WordTest(first["test"])))
    return comparisons


def _split(patients: pa.Table, counts: pa.Table, plan: WordTestPlan) -> Iterator[list[pa.Table]]:
    """For each shard, the patients with their reference lengths, and their counts with `word` as a shard's column."""
    patient = column(counts, "patient")
    word = column(counts, "word")
    n_tokens = column(counts, "n_tokens")
    for contrast, reference_words in enumerate(plan.reference_words):
        is_reference = np.isin(word, reference_words, kind="table")
        lengths = np.bincount(patient[is_reference], n_tokens[is_reference], len(patients))
        patients = patients.append_column(f"reference_{contrast}", [lengths.astype(np.int64)])

    place_of_word = np.full(plan.n_vocabulary, -1)
    place_of_word[plan.words] = np.arange(len(plan.words))
    places = place_of_word[word]
    shards = np.where(places < 0, -1, places % plan.n_shards)
    for shard in range(plan.n_shards):
        rows = np.flatnonzero(shards == shard)
        yield [patients, pa.table([patient[rows], places[rows] // plan.n_shards, n_tokens[rows]], names=COUNTS.names)]


@dataclass(frozen=True)
class _Shard:
    """All three have a row for each patient who has a token, in order of id."""

    patients: pa.Table
    counts: sparse.csr_array
    covariates: Floats

    @classmethod
    def read(cls, spill_file: SpillFile, n_words: int, *, has_covariates: bool) -> Self:
        senders = spill_file.read([None, COUNTS])
        covariates = next(senders)[0] if has_covariates else None
        patient_parts = []
        count_parts = []
        for patients, counts in senders:
            places = (column(counts, "patient"), column(counts, "word"))
            count_parts.append(sparse.csr_array((column(counts, "n_tokens"), places), shape=(len(patients), n_words)))
            patient_parts.append(patients)

        patients = pa.concat_tables(patient_parts)
        order = pc.sort_indices(patients["patient_id"]).to_numpy()
        order = order[column(patients, "n_tokens")[order] > 0]
        design = np.zeros((len(order), 0)) if covariates is None else np.column_stack(covariates.columns)
        return cls(patients.take(order), sparse.vstack(count_parts, format="csr")[order], design)

    def of_contrast(self, contrast: int, compared: tuple[int, int]) -> tuple[sparse.csc_array, Records]:
        """The counts and the records of those two groups alone."""
        groups = column(self.patients, "group")
        is_compared = np.isin(groups, compared)
        records = Records(
            is_case=groups[is_compared] == compared[0],
            lengths=column(self.patients, "n_tokens")[is_compared].astype(float),
            reference_lengths=column(self.patients, f"reference_{contrast}")[is_compared].astype(float),
            covariates=self.covariates[is_compared],
        )
        return self.counts[is_compared].tocsc(), records
