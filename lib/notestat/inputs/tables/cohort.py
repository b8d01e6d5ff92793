"""The cohort: a row a patient, with a label and whatever else a command asks for, all as text."""

from collections.abc import Collection

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.disclosure import small_numbers
from notestat.errors import InputError, plural
from notestat.inputs.cells import is_yes_or_no, plain, spelling, tidy
from notestat.inputs.columns import Column, Layout, Wanted
from notestat.inputs.reading import Quoting
from notestat.inputs.sources import open_table
from notestat.inputs.staged import as_id
from notestat.inputs.table import Table
from notestat.schema import CASE, CONTROL

LABEL_FIX = "Name the column that tells cases from controls with --label-col."

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}


def open_cohort(
    given: object,
    *,
    notes: Table,
    label_col: str,
    encoding: str,
    quoting: Quoting = "doubled",
    needs_label: bool = True,
    label_fix: str = LABEL_FIX,
    more: Wanted | None = None,
    master: str | None = None,
) -> Table:
    """The cohort as a table of `patient_id`, `label` and `more`. Its id has the notes' name for it, or ours."""
    columns = {
        "patient_id": Column((notes.names["patient_id"].strip(), "patient_id"), "Give the patient's id that name."),
        "label": Column((label_col,), label_fix, required=needs_label),
        **(more or {}),
    }
    table = open_table(given, [Layout(columns)], role="cohort", encoding=encoding, quoting=quoting, master=master)
    names_read = list(table.names.values())
    for ours in ("patient_id", "label"):
        if ours in table.names and names_read.count(table.names[ours]) > 1:
            raise InputError(
                f"{table.describe_column(ours)} was named for two purposes. The id and the label can be nothing "
                "else. Check the options that name the cohort's columns."
            )
    return table


def select_cohort(frame: DataFrame, table: Table) -> DataFrame:
    """The cohort's columns as text. Where the table has no labels, all its patients get the same one."""
    patient_id = as_id("patient_id", table.schema.field("patient_id").type)
    label = F.col("label").cast("string") if "label" in table.names else F.lit("1")
    label = F.trim(F.coalesce(label, F.lit(""))).alias("label")
    others = [F.col(name).cast("string").alias(name) for name in table.names if name not in ("patient_id", "label")]
    return frame.select(patient_id, label, *others)


def group_labels(n_patients: pd.Series, table: Table, case_label: str | None) -> dict[str, int]:
    """The group that each label stands for. `n_patients` counts the patients by label, as written."""
    labels = list(n_patients.index)
    if "label" not in table.names:
        return dict.fromkeys(labels, CASE)
    column = f"{table.names['label']!r} in {table.shown}"
    _check_none_is_blank(n_patients, column, case_label)

    value_of = plain if is_yes_or_no(labels) else spelling
    values = set(map(value_of, labels))
    _check_two_values(values, column)
    if case_label is None and values != {"0", "1"}:
        raise InputError(
            f"The label {column} has two values{_listed(values)} that do not say which is the case. Guessing could "
            "swap the groups. Name the cases' value with --case-label, or write the labels as 1 and 0."
        )
    case_value = value_of(case_label or "1")
    if case_value not in values:
        raise InputError(
            f"No patient has {case_label!r} as the label {column}. It has two other values{_listed(values)}. "
            "Give one of them as --case-label."
        )
    return {label: CASE if value_of(label) == case_value else CONTROL for label in labels}


def read_split(cells: pd.Series, table: Table) -> pd.Series:
    """Each patient's side of the split: "train" or "test"."""
    split = tidy(cells).str.lower().map(_SPLITS)
    n_other = split.isna().sum()
    if n_other:
        raise InputError(
            f"{plural(n_other, 'patient has', 'patients have')} a {table.names['split']!r} in {table.shown} that is "
            "neither train nor test. Each patient must be on one side. Recode or remove those rows, or remove the "
            "column to have a split drawn."
        )
    return split


def is_in_subgroup(cells: pd.Series, value: str | None) -> pd.Series:
    """A mask of the `cells` that hold `value`, or with None that say yes. Case and a trailing .0 do not matter."""
    cells = cells.fillna("")
    if value is None:
        return cells.map(plain) == "1"
    value_of = plain if is_yes_or_no(tidy(cells).dropna()) else spelling
    return cells.map(value_of) == value_of(value)


def blank_labels(labels: pd.Series, *, named: str | None) -> pd.Series:
    """A mask of the blanks. A mark such as NA or `-` is one, unless it was `named`, or is a minus beside a plus."""
    spellings = labels.map(spelling)
    is_blank = tidy(labels).isna()
    if named:
        is_blank &= spellings != spelling(named)
    if "+" in set(spellings):
        is_blank &= spellings != "-"
    return is_blank


def _check_none_is_blank(n_patients: pd.Series, column: str, case_label: str | None) -> None:
    n_blank = n_patients[blank_labels(n_patients.index.to_series(), named=case_label)].sum()
    if n_blank:
        raise InputError(
            f"{plural(n_blank, 'patient has', 'patients have')} a blank {column}, or a mark such as NA. Each must be "
            "a case or a control. Remove those rows, or name another column with --label-col."
        )


def _check_two_values(values: Collection[str], column: str) -> None:
    if len(values) == 2:
        return
    or_empty = ", or a group is empty" if len(values) < 2 else ""
    raise InputError(
        f"The label {column} has {plural(len(values), 'value', 'values')}{_listed(values)}. It needs two, one for "
        f"cases and one for controls{or_empty}. Recode it, or name another column with --label-col."
    )


def _listed(values: Collection[str]) -> str:
    """The values in brackets, if they may be shown: a column that was named by mistake can hold ids or notes."""
    shareable = small_numbers(values)
    return f" ({', '.join(shareable)})" if shareable else ""
