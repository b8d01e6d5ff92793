"""Diagnoses side by side, as claims have them: a row a visit, and a column for each code."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.diagnoses.codes import system_named
from notestat.errors import InputError
from notestat.inputs.table import Table

# What tells one of a visit's columns of codes from the next.
_RANK = re.compile(r"(?<!\d)\d\d?(?!\d)|[\W_]+|primary|principal|secondary|other|admitting|admit")


def our_names(theirs: Sequence[str]) -> dict[str, str]:
    """The user's columns of codes, by our names for them: `code`, `code_2` and so on."""
    return {"code" if place == 1 else f"code_{place}": name for place, name in enumerate(theirs, start=1)}


def code_columns(table: Table) -> list[str]:
    """Our names for the table's columns of codes."""
    return [ours for ours in table.names if re.fullmatch(r"code(_\d+)?", ours)]


def names_like(pattern: str, table: Table) -> list[str]:
    """The columns that a name stands for, in which * is any text."""
    if "*" not in pattern or table.has_column(pattern):
        return [pattern]
    names = [cell for cell in table.header if fnmatchcase(cell.strip().lower(), pattern.lower())]
    if not names or not table.has_header:
        raise InputError(f"{table.shown} has no column like {pattern!r}. It was named in --code-col. Correct it.")
    return names


def stated_system(table: Table) -> str | None:
    """The code system that the names of all the columns of codes give, as ICD9_CODE does."""
    systems = {_system_of(table, ours) for ours in code_columns(table)}
    return systems.pop() if len(systems) == 1 else None


def has_numeric_codes(table: Table) -> bool:
    return "code" in table.names and not table.holds_text("code")


def one_code_a_row(rows: DataFrame, table: Table) -> DataFrame:
    """A row for each filled cell of the columns of codes. A row that has none stays, once, with a blank code.

    `rows` are text, and their `code` and `system` are never null.
    """
    columns = code_columns(table)
    if len(columns) < 2:
        return rows
    cells = []
    for ours in columns:
        of_column = "" if stated_system(table) else _system_of(table, ours) or ""
        system = F.when(F.col("system") != "", F.col("system")).otherwise(F.lit(of_column))
        cells.append(F.struct(F.col(ours).alias("code"), system.alias("system")))
    filled = F.filter(F.array(*cells), lambda cell: cell["code"] != "")
    exploded = rows.withColumn("cell", F.explode_outer(filled))
    parts = {name: F.coalesce(F.col("cell")[name], F.lit("")) for name in ("code", "system")}
    return exploded.withColumns(parts).drop("cell", *columns[1:])


def unread_columns_warning(table: Table) -> list[str]:
    """A warning, if the table has further columns whose names are like those of the codes."""
    read = [table.names[ours].strip() for ours in code_columns(table)]
    stems = {_stem(name) for name in read} - {""}
    # Such a name is one that was asked for, but for its rank, so it may be shown.
    unread = [cell.strip() for cell in table.header if _stem(cell) in stems and cell not in table.names.values()]
    if not unread or not table.has_header:
        return []
    return [
        f"{table.shown} seems to have codes in {', '.join(unread)} too, which were not read. A diagnosis that is only "
        f"there is missed. To count them, pass --code-col {','.join([*read, *unread])}."
    ]


def _stem(name: str) -> str:
    return _RANK.sub("", name.lower())


def _system_of(table: Table, ours: str) -> str | None:
    return system_named(table.names[ours].replace("_", ""))
