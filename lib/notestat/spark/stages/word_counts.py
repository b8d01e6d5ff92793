"""Each patient's whole counts of the vocabulary's words, in one shuffle by patient."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.spark.stages.patients import PatientNotes, map_patients
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import one_row
from notestat.store.stages import Stage

# A row holds some patients, and is named after the first. In `counts`, `patient` is a row of `patients`.
WORD_COUNTS = pa.schema({"sender": pa.string(), "patients": pa.binary(), "counts": pa.binary()})
RECORDS = pa.schema({"patient_id": pa.string(), "group": pa.int64(), "n_tokens": pa.int64()})
COUNTS = pa.schema({"patient": pa.int32(), "word": pa.int32(), "n_tokens": pa.int64()})


def count_words_by_patient(token_batches: DataFrame, vocabulary: list[str]) -> DataFrame:
    """Rows of `WORD_COUNTS`. Lazy."""

    def count(patients: PatientNotes) -> Iterator[pa.Table]:
        yield one_row(**word_count_cells(patients))

    return map_patients(token_batches, vocabulary, count, WORD_COUNTS)


def word_count_cells(patients: PatientNotes) -> dict[str, Any]:
    """The cells of one row of `WORD_COUNTS`."""
    counts = patients.count(window=0)
    ids = patients.ids
    records = pa.table([ids["patient_id"], ids["group"], counts.patients["n_tokens"]], names=RECORDS.names)
    return {"sender": ids["patient_id"][0].as_py(), "patients": records, "counts": counts.words.select(COUNTS.names)}


def collect_record_lengths(stage: Stage) -> pd.DataFrame:
    """`group` and `n_tokens` in order of `patient_id`, from a stage of `count_words_by_patient`."""
    records = driver.collect_packed(stage, "patients", key="sender", schema=RECORDS)
    lengths = records.sort_by("patient_id").to_pandas().set_index("patient_id")
    driver.check_each_once(stage, lengths.index)
    return lengths
