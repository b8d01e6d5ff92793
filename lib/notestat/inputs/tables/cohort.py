"""The cohort: a row a patient, with a label and whatever else a command asks for, all as text."""

import re
from collections.abc import Collection

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.errors import InputError, plural
from notestat.inputs.cells import plain, tidy
from notestat.inputs.columns import Column, Layout, Wanted
from notestat.inputs.sources import open_table
from notestat.inputs.staged import as_id
from notestat.inputs.table import Table
from notestat.schema import CASE, CONTROL

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}


def open_cohort(
    given: object,
    *,
    notes: Table,
    label_col: str,
    encoding: str,
    needs_label: bool = True,
    more: Wanted | None = None,
    master: str | None = None,
) -> Table:
    wanted = {
        "patient_id": Column((notes.names["patient_id"].strip(), "patient_id"), "Give the patient's id that name."),
        "label": Column((label_col,), "Name the column that tells cases from controls with --label-col.", needs_label),
    }
    table = open_table(given, [Layout(wanted | dict(more or {}))], role="cohort", encoding=encoding, master=master)
    for ours, theirs in table.names.items():
        for role in ("patient_id", "label"):
            if ours != role and theirs == table.names.get(role):
                raise InputError(
                    f"The column {theirs!r} of {table.shown} was named for two purposes. The id and the label can "
                    "be nothing else. Check --label-col, --covariates and --subgroup."
                )
    return table


def select_cohort(frame: DataFrame, table: Table) -> DataFrame:
    """Where the table has no labels, all its patients get the same one."""
    cells = {name: F.col(name).cast("string") for name in table.names if name != "patient_id"}
    label = F.trim(F.coalesce(cells.pop("label", F.lit("1")), F.lit(""))).alias("label")
    patient = as_id("patient_id", table.schema.field("patient_id").type)
    return frame.select(patient, label, *(cell.alias(name) for name, cell in cells.items()))


def group_labels(patients: pd.Series, table: Table, case_label: str | None) -> dict[str, int]:
    """The group that each label stands for. `patients` counts them by label, as written."""
    if "label" not in table.names:
        return dict.fromkeys(patients.index, CASE)
    column = f"{table.names['label']!r} in {table.shown}"
    if n_blank := patients[tidy(patients.index.to_series()).isna()].sum():
        raise InputError(
            f"{plural(n_blank, 'patient has', 'patients have')} a blank {column}. Each must be a case or a control. "
            "Remove those rows, or name another column with --label-col."
        )
    meanings = {label: plain(label) for label in patients.index}
    values, case = set(meanings.values()), plain(case_label or "1")
    if len(values) != 2:
        raise InputError(
            f"The label {column} has {plural(len(values), 'value', 'values')}{_listed(values)}. It needs two, one for "
            f"cases and one for controls{', or a group is empty' * (len(values) < 2)}. Recode it, or name another "
            "column with --label-col."
        )
    if case_label is None and values != {"0", "1"}:
        raise InputError(
            f"The label {column} has two values{_listed(values)} that do not say which is the case. Guessing could "
            "swap the groups. Name the cases' value with --case-label, or write the labels as 1 and 0."
        )
    if case not in values:
        raise InputError(
            f"No patient has {case_label!r} as the label {column}. It has two other values{_listed(values)}. "
            "Give one of them as --case-label."
        )
    return {label: CASE if meaning == case else CONTROL for label, meaning in meanings.items()}


def read_split(cells: pd.Series, table: Table) -> pd.Series:
    split = tidy(cells).str.lower().map(_SPLITS)
    if n_other := split.isna().sum():
        raise InputError(
            f"{plural(n_other, 'patient has', 'patients have')} a {table.names['split']!r} in {table.shown} that is "
            "neither train nor test. Each patient must be on one side. Recode or remove those rows, or remove the "
            "column to have a split drawn."
        )
    return split


def is_in_subgroup(cells: pd.Series, value: str | None) -> pd.Series:
    """A mask of the `cells` that hold `value`, or with None that say yes. Case and a trailing .0 do not matter."""
    spellings = cells.fillna("").map(_as_written)
    if value is None:
        return spellings.map(plain) == "1"
    if _is_yes_or_no(spellings):
        return spellings.map(plain) == plain(value)
    return spellings == _as_written(value)


def _as_written(cell: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0*$", r"\1", cell.strip().casefold())


def _is_yes_or_no(spellings: pd.Series) -> bool:
    """Whether a column holds nothing else. F beside N, or T beside Y, are two categories and not one answer."""
    distinct = set(tidy(spellings).dropna())
    has_two_letters_for_one_answer = {"f", "n"} <= distinct or {"t", "y"} <= distinct
    return set(map(plain, distinct)) <= {"0", "1"} and not has_two_letters_for_one_answer


def _listed(values: Collection[str]) -> str:
    """Small numbers alone are shown: a column that was named by mistake can hold ids or notes."""
    are_codes = 0 < len(values) <= 5 and all(value.removeprefix("-").isdigit() and len(value) <= 2 for value in values)
    return f" ({', '.join(sorted(values))})" if are_codes else ""
