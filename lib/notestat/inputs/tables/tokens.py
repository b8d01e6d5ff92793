"""Tokens that the user made or changed, as `patient_id` and `tokens`."""

from typing import Any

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
    """A pandas or Spark DataFrame of tokens, checked, as a Spark DataFrame with ids as text."""
    if isinstance(given, pd.DataFrame):
        given = _to_spark(given)
    if not is_spark_frame(given):
        raise InputError(f"A {type(given).__name__} was given as the tokens. It must be a table. {_FIX}")
    columns = find_columns(_WANTED, given.columns, _SHOWN, is_schema=True)
    frame = select_by_place(given, columns.places)
    if dict(frame.dtypes)["tokens"] != "array<string>":
        raise _not_lists()
    id_type = arrow_type(frame.schema["patient_id"].dataType)
    return frame.select(as_id("patient_id", id_type), "tokens")


def _to_spark(table: pd.DataFrame) -> DataFrame:
    header = [str(name) for name in table.columns]
    places = find_columns(_WANTED, header, _SHOWN, is_schema=True).places
    ids = table.iloc[:, places["patient_id"]]
    token_lists = table.iloc[:, places["tokens"]]
    if not all(map(_is_list_of_words, token_lists)):
        raise _not_lists()
    if ids.isna().any():
        raise InputError("Some rows of the tokens have no patient_id. Pairs are counted by patient. Remove those rows.")

    # Fractional ids stay numbers for now, so that 7.0 becomes the patient 7.
    are_floats = pd.api.types.is_float_dtype(ids)
    rows = []
    for patient_id, words in zip(ids, token_lists, strict=True):
        plain_id = float(patient_id) if are_floats else str(patient_id)
        rows.append((plain_id, list(map(str, words))))
    id_type = "double" if are_floats else "string"
    return get_session().createDataFrame(rows, f"patient_id {id_type}, tokens array<string>")


def _is_list_of_words(cell: Any) -> bool:
    return pd.api.types.is_list_like(cell) and all(isinstance(word, str) for word in cell)


def _not_lists() -> InputError:
    return InputError(f"The column 'tokens' does not hold lists of words. Pairs are counted within each list. {_FIX}")
