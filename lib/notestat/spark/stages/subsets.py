"""Some patients' part of a stage of token batches, so that a fold needs no new pass over the text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from notestat.schema import BREAK
from notestat.spark.stages.token_batches import TokenBatch, map_token_batches
from notestat.spark.transfer.packing import one_row

SUBSET_BATCHES = pa.schema(
    {"ids": pa.binary(), "words": pa.binary(), "codes": pa.binary(), "notes": pa.int64(), "tokens": pa.int64()}
)


def select_patients(token_batches: DataFrame, folds: pd.Series) -> DataFrame:
    """The token batches with only the patients of `folds`, by `patient_id`, each with that as their `fold`. Lazy."""

    def select(batch: TokenBatch) -> Iterator[pa.Table]:
        places = folds.index.get_indexer(batch.ids["patient_id"].to_pandas())
        is_kept = places >= 0
        if not is_kept.any():
            return
        lengths = batch.codes.lengths()
        codes = batch.codes.values[np.repeat(is_kept, lengths)]
        n_tokens = np.bincount(codes[codes != BREAK], minlength=len(batch.words))

        ids = batch.ids.filter(is_kept).drop_columns("fold")
        ids = ids.append_column("fold", [folds.to_numpy()[places[is_kept]]])
        yield one_row(
            ids=ids.append_column("length", [lengths[is_kept]]),
            words=batch.words.drop_columns("n_tokens").append_column("n_tokens", [n_tokens]),
            codes=pa.table({"code": codes}),
            notes=len(ids),
            tokens=n_tokens.sum(),
        )

    return map_token_batches(token_batches, select, SUBSET_BATCHES)
