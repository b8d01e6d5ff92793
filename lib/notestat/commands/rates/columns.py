"""How the cells of each covariate are read. The driver decides that from the distinct cells, and the workers read."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import pandas as pd
from pyspark.sql import Column, Window
from pyspark.sql import functions as F

from notestat.commands.rates.settings import RatesSettings
from notestat.commands.rates.sources import Source
from notestat.errors import InputError
from notestat.inputs.cells import NO_VALUE, Decimal, tidy
from notestat.inputs.dates import DateOrder
from notestat.inputs.tables.cell_readers import look_up_levels, read_amounts
from notestat.inputs.tables.covariates import detect_covariate, read_covariate
from notestat.pipeline.notes import Notes
from notestat.prediction.covariates import Covariate
from notestat.rate_models.table_one import Variable
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.schema import RECORD_LENGTH
from notestat.spark.stages.rate_rows import CellReader
from notestat.spark.transfer import driver

MAX_CELLS = 30_000  # of one column. One with more has a sample of them on the driver
_MAX_TERMS = 300
_CELLS_TO_JUDGE_BY = 1000
_MAX_VALUES_LIKE_CODES = 9


@dataclass(frozen=True)
class ReadCovariate:
    source: Source
    variable: Variable
    kind: str  # number, date or category
    read: CellReader | None = None  # None for the record's length, which has no cells
    blank_cells: Sequence[str] = ()  # of a category, in which a mark such as `-` can be a level

    def is_blank(self) -> Column:
        if self.read is None:
            return F.lit(False)
        cell = F.col(self.source.column)
        if self.kind != "category":
            return has_no_value(cell)
        return cell.isNull() | cell.isin(list(self.blank_cells))


def has_no_value(cell: Column) -> Column:
    """As `tidy` judges it."""
    last_character = F.ascii(F.substring(cell, -1, 1))
    ends_in_digit = last_character.between(ord("0"), ord("9"))  # as most do, which spares them the search
    trimmed = F.regexp_replace(cell, r"(?U)^\s+|\s+$", "")
    return cell.isNull() | (~ends_in_digit & F.lower(trimmed).isin(sorted(NO_VALUE)))


def count_cells(run: Run, notes: Notes, columns: Sequence[str]) -> dict[str, pd.DataFrame]:
    """For each of `columns`, its distinct cells with their `n_notes` and `n_patients`. A null is the cell ""."""
    names = list(dict.fromkeys(columns))
    pairs = [F.struct(F.lit(name).alias("column"), F.coalesce(name, F.lit("")).alias("cell")) for name in names]
    by_cell = notes.frame.select("patient_id", F.inline(F.array(*pairs))).groupBy("column", "cell")
    counted = by_cell.agg(F.count("*").alias("n_notes"), F.count_distinct("patient_id").alias("n_patients"))
    at_random = Window.partitionBy("column").orderBy(F.xxhash64("cell"))
    sampled = counted.withColumn("place", F.row_number().over(at_random)).where(F.col("place") <= MAX_CELLS)
    stage = spark_stage(run, "cells", "Reading the groups and covariates", [notes.fingerprint, names], lambda: sampled)
    cells = driver.collect(stage, "distinct cells").sort_values("cell", ignore_index=True)
    return dict(list(cells.groupby("column")))


def read_covariates(
    run: Run, settings: RatesSettings, sources: Sequence[Source], cells: Mapping[str, pd.DataFrame]
) -> list[ReadCovariate]:
    """`cells` are as `count_cells` gives them."""
    covariates = [
        ReadCovariate(source, Variable(source.name), "number")
        if source.column == RECORD_LENGTH
        else _read(run, settings, source, cells[source.column])
        for source in sources
    ]
    n_terms = {each.source.name: len(each.variable.levels or [0]) for each in covariates}
    if sum(n_terms.values()) > _MAX_TERMS:
        largest = max(n_terms, key=n_terms.__getitem__)
        raise InputError(
            f"--adjust gives {sum(n_terms.values()):,} terms, {n_terms[largest]:,} of them from the levels of "
            f"{largest!r}. At most {_MAX_TERMS} can be fitted. Merge levels, or adjust for fewer columns."
        )
    if not any(each.kind == "number" and each.read for each in covariates):
        run.warn_unused("decimal", because="no covariate is read as a number")
    return covariates


def _read(run: Run, settings: RatesSettings, source: Source, counted: pd.DataFrame) -> ReadCovariate:
    cells = counted.cell.rename(source.name)
    covariate = _detect(settings, source, counted)

    def read(cells: pd.Series, decimal: Decimal | None, date_order: DateOrder | None) -> pd.Series:
        return read_covariate(cells, covariate, source.table.shown, decimal=decimal, date_order=date_order)

    values = read(cells, settings.decimal, settings.date_order)
    if covariate.kind == "category":
        _warn_of_marks(run, source, counted[values.isna()])
        return _as_category(source, covariate, counted, values)
    if values.nunique() == 2 and len(cells) < MAX_CELLS:  # a flag, such as 0 and 1
        return _as_category(source, covariate, counted, values)
    if covariate.kind == "number" and 2 < values.nunique() <= _MAX_VALUES_LIKE_CODES and _are_codes(values):
        run.warn(
            f"The covariate {source.name!r} has {values.nunique()} whole numbers as its values, and enters the model "
            "as an amount. If they are codes for categories, name it in --categorical too."
        )
    # A worker sees only some of the cells, which may not show the decimal mark or the order of day and month.
    decimal = _settled(values, lambda mark: read(cells, mark, settings.date_order), get_args(Decimal))
    date_order = _settled(values, lambda order: read(cells, decimal, order), get_args(DateOrder))
    reader = partial(read_amounts, covariate, source.table.shown, decimal, date_order)
    return ReadCovariate(source, Variable(source.name), covariate.kind, reader)


def _detect(settings: RatesSettings, source: Source, counted: pd.DataFrame) -> Covariate:
    """By what most patients have, and not by what most of the distinct cells are."""
    cells = counted.cell.rename(source.name)
    is_filled = tidy(cells).notna()
    if not is_filled.any():
        raise InputError(
            f"The covariate {source.name!r} in {source.table.shown} is blank for every note. Groups cannot be made "
            "alike in what is not known. Fill it in, or take it out of --adjust."
        )
    typical = cells.sample(_CELLS_TO_JUDGE_BY, replace=True, weights=counted.n_patients * is_filled, random_state=0)
    is_categorical = source.is_built_in or settings.is_categorical(source.name)
    if is_categorical or detect_covariate(typical).kind == "category":
        return detect_covariate(cells, is_categorical=True)
    return detect_covariate(typical)


def _warn_of_marks(run: Run, source: Source, blanks: pd.DataFrame) -> None:
    """NA may stand for North America. The marks can be quoted, since they are from a short, fixed list."""
    if marks := sorted(set(blanks.cell.str.strip()) - {""}):
        run.warn(
            f"In the covariate {source.name!r}, these marks were read as blanks: {', '.join(map(repr, marks))}. If one "
            "of them is a level, give it another name."
        )


def _are_codes(values: pd.Series) -> bool:
    return bool((values.dropna() % 1 == 0).all())


def _settled(values: pd.Series, read_with: Callable[[Any], pd.Series], formats: Sequence[Any]) -> Any:
    """The first of `formats` that gives these `values`."""
    for candidate in formats:
        with suppress(InputError):
            if read_with(candidate).equals(values):
                return candidate
    return None


def _as_category(source: Source, covariate: Covariate, counted: pd.DataFrame, values: pd.Series) -> ReadCovariate:
    """A level's name is the way in which it is most often written."""
    numbers = pd.Series(pd.factorize(values, sort=True)[0], values.index).where(values.notna())
    commonest_first = counted.sort_values("n_notes", ascending=False, kind="stable").cell
    names = commonest_first.str.strip().groupby(numbers).first()
    if covariate.kind == "number":
        names = values.groupby(numbers).first().map("{:.15g}".format)
    read = partial(look_up_levels, dict(zip(counted.cell, numbers, strict=True)))
    variable = Variable(source.name, list(names), source.holds_ids)
    blank_cells = list(counted.cell[values.isna()])
    return ReadCovariate(source, variable, "category", read, blank_cells)
