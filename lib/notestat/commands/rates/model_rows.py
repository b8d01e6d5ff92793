"""The rows that were fitted, as a private table for a user's own model. It is written as a stream."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.commands.rates.settings import EVENT, PERIOD, RatesSettings
from notestat.commands.rates.study import Study
from notestat.rate_models.description import USED
from notestat.rate_models.rows import Rows, covariate_column
from notestat.runs.run import Run
from notestat.spark.stages.rate_rows import BLOCK_TABLES, NamedRows
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import unpack

ROWS_FILE = "private/rows.parquet"

_MAX_CELLS_AT_ONCE = 10_000_000


def write_model_rows(run: Run, settings: RatesSettings, study: Study) -> None:
    """A row a note, or with --unit patient a row a patient. Each concept's outcome is a column of that name."""
    blocks = driver.stream(study.stage, ["ids", *BLOCK_TABLES], rows=1)
    tables = chain.from_iterable(_tables_of(block, settings, study) for block in blocks)
    first = next(tables)
    with run.writer.place_for(ROWS_FILE).create() as file, pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _tables_of(block: pa.RecordBatch, settings: RatesSettings, study: Study) -> Iterator[pa.Table]:
    every_note = NamedRows.from_block(block, len(study.outcomes))
    ids = unpack(block["ids"][0]).filter(every_note.rows.column("left_out") == USED)
    if not len(ids):
        return
    named = every_note.used()
    if settings.unit == "patient":
        _, first_notes = np.unique(named.rows.column("patient"), return_index=True)
        ids = ids.select(["patient_id"]).take(first_notes)
        named = NamedRows(named.rows.by_patient(), named.authors)

    columns = dict(zip(ids.column_names, ids.columns, strict=True))
    if study.uses_authors:
        columns["author_id"] = named.author_ids()
    described = pa.table(columns | _describe(named.rows, settings, study))
    names = [*described.column_names, *_outcome_names(study.outcomes, described.column_names)]

    outcomes = (named.rows.mentions if settings.unit == "word" else named.rows.mentions.sign()).astype(np.int32)
    n_rows = max(1, _MAX_CELLS_AT_ONCE // len(names))
    for start in range(0, len(described), n_rows):
        by_concept = outcomes[start : start + n_rows].toarray(order="F").T
        yield pa.table([*described.slice(start, n_rows).columns, *by_concept], names=names)


def _describe(rows: Rows, settings: RatesSettings, study: Study) -> dict[str, Any]:
    columns = {}
    if study.periods and settings.unit != "patient":
        columns[PERIOD if settings.period else EVENT] = _named(rows.column("period"), study.periods)
    columns |= {"n_notes": rows.column("n_notes"), "n_words": rows.column("n_words")}
    columns[settings.grouped_by] = _named(rows.column("group"), study.groups.names)
    for place, covariate in enumerate(study.covariates):
        name, levels, _ = covariate.variable
        values = rows.column(covariate_column(place))
        columns[name] = values if levels is None else _named(values, levels)
    return columns


def _named(numbers: Any, names: Sequence[str]) -> pa.Array:
    return pa.array(names, pa.string()).take(numbers.astype(int))


def _outcome_names(concepts: Sequence[str], other_columns: Sequence[str]) -> list[str]:
    """A concept with the name of another column gets an underscore after it."""
    taken = {*other_columns, *concepts}
    names = []
    for name in concepts:
        if name in other_columns:
            while name in taken:
                name += "_"
        names.append(name)
    return names
