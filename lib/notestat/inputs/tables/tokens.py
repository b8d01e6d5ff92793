"""Tokens that the user made or changed, as `patient_id` and `tokens`."""

import pandas as pd
from pyspark.sql import DataFrame

from notestat.errors import InputError
from notestat.inputs.columns import Column, find_columns
from notestat.inputs.formats.dataframes import arrow_type, select_by_place
from notestat.inputs.sources import is_spark_frame
from notestat.inputs.staged import as_id
from notestat.spark.session.current import get_session

_FIX = "Pass what tokenize returned, or a DataFrame with patient_id and tokens, a list of words."
_WANTED = {name: Column((name,), _FIX) for name in ("patient_id", "tokens")}
_SHOWN = "The tokens DataFrame"


def select_tokens(given: object) -> DataFrame:
    if isinstance(given, pd.DataFrame):
        columns = find_columns(_WANTED, [str(name) for name in given.columns], _SHOWN)
        ids, lists = (given.iloc[:, at] for at in columns.values())
        if not all(pd.api.types.is_list_like(words) and all(isinstance(w, str) for w in words) for words in lists):
            raise _not_lists()
        if ids.isna().any():
            raise InputError(
                "Some rows of the tokens have no patient_id. Pairs are counted by patient. Remove those rows."
            )
        is_float = pd.api.types.is_float_dtype(ids)
        rows = zip(map(float if is_float else str, ids), (list(map(str, words)) for words in lists), strict=True)
        schema = f"patient_id {'double' if is_float else 'string'}, tokens array<string>"
        given = get_session().createDataFrame(list(rows), schema)
    if not is_spark_frame(given):
        raise InputError(f"A {type(given).__name__} was given as the tokens. It must be a table. {_FIX}")
    frame = select_by_place(given, find_columns(_WANTED, given.columns, _SHOWN))
    if dict(frame.dtypes)["tokens"] != "array<string>":
        raise _not_lists()
    return frame.select(as_id("patient_id", arrow_type(frame.schema["patient_id"].dataType)), "tokens")


def _not_lists() -> InputError:
    return InputError(f"The column 'tokens' does not hold lists of words. Pairs are counted within each list. {_FIX}")
