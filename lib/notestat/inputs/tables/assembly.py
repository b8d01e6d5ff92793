"""From a table's rows to notes. A note that must not count stays, with the reason in `left_out`, to be counted."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from notestat.attrition import NOTE_EXCLUSIONS, Exclusion
from notestat.inputs.layouts import epic
from notestat.inputs.staged import as_id
from notestat.inputs.table import Table
from notestat.inputs.tables.lines import VERSION_COLUMNS, Cut, gather_lines

STATUS_COLUMNS = ("deleted_at", "is_unsigned", "status")

_READ_AS_IDS = {"patient_id", "note_id", "encounter_id", "author_id", "note_type", "note_class", "status"}
# SQL exports write a missing value as NULL.
_NOT_SET = r"(?i)^\s*(0([.,]0*)?|f|false|n|no|null|na|nan|nat|none|\\N)?\s*$"


def assemble(rows: DataFrame, table: Table, cut: Cut | None = None) -> DataFrame:
    """A row a note: our columns as text, `left_out`, and `n_rows`, how many of the table's rows it took.

    With a `cut`, the rows that share a note's id are joined.
    """
    notes = as_text(rows, table)
    left_out = F.lit(None).cast("string")
    if "left_out" in table.names:
        left_out = F.when(F.col("left_out") != "", F.col("left_out"))
    notes = notes.withColumns({"left_out": left_out, "n_rows": F.lit(1)})

    if "note_class" in table.names:
        notes = notes.withColumn("note_type", F.coalesce("note_type", "note_class"))
    if "is_error" in table.names:
        notes = leave_out(notes, _is_set("is_error"), Exclusion.MARKED_ERROR)
    if "line" in table.names:
        notes = notes.withColumn("withdrawn", _why_withdrawn(table)).drop(*STATUS_COLUMNS)
        notes = _join_lines(notes, cut) if cut else _leave_out_withdrawn(notes)
    return notes.drop("is_error", "line", "withdrawn", *VERSION_COLUMNS)


def as_text(rows: DataFrame, table: Table) -> DataFrame:
    return rows.select([_column_as_text(name, table) for name in rows.columns])


def leave_out(notes: DataFrame, condition: Column, reason: Exclusion) -> DataFrame:
    """`notes` with `reason` in `left_out` where `condition` holds. A note keeps the first reason that it is given."""
    assert reason in NOTE_EXCLUSIONS, "or it would not be counted"
    return notes.withColumn("left_out", F.coalesce("left_out", F.when(condition, reason.value)))


def _column_as_text(name: str, table: Table) -> Column:
    if name in _READ_AS_IDS and name in table.names:
        return as_id(name, table.schema.field(name).type)
    return F.col(name).cast("string")


def _is_set(name: str) -> Column:
    return ~F.col(name).rlike(_NOT_SET)


def _why_withdrawn(table: Table) -> Column:
    """The reason why a row's status keeps its note from counting, or null."""
    is_deleted = _is_set("deleted_at") if "deleted_at" in table.names else F.lit(False)
    is_unsigned = _is_set("is_unsigned") if "is_unsigned" in table.names else F.lit(False)
    if "status" in table.names:
        status = F.regexp_replace(F.lower("status"), r"[.,]0+$", "")  # pandas writes the 4 of a column with gaps as 4.0
        is_deleted |= status.isin(*epic.DELETED_STATUSES)
        is_unsigned |= status.isin(*epic.UNSIGNED_STATUSES)
    return F.when(is_deleted, Exclusion.DELETED.value).when(is_unsigned, Exclusion.UNSIGNED.value)


def _leave_out_withdrawn(notes: DataFrame) -> DataFrame:
    return notes.withColumn("left_out", F.coalesce("left_out", "withdrawn"))


def _join_lines(rows: DataFrame, cut: Cut) -> DataFrame:
    """A row for each version of a note. Only the latest can count, and only if it is whole."""
    notes = gather_lines(rows, cut)
    line_numbers = F.col("line_numbers")
    n_lines = F.size(line_numbers)
    is_unnumbered = F.col("note_id").isNull() | F.exists(line_numbers, lambda number: number.isNull())
    if "version" in notes.columns:
        is_unnumbered |= F.col("version").isNull()

    notes = leave_out(notes, is_unnumbered, Exclusion.UNNUMBERED)
    notes = leave_out(notes, ~F.col("is_latest"), Exclusion.REPLACED)
    notes = _leave_out_withdrawn(notes)
    notes = leave_out(notes, F.size(F.array_distinct(line_numbers)) < n_lines, Exclusion.LINES_DIFFER)
    notes = leave_out(notes, F.array_max(line_numbers) > n_lines, Exclusion.LINES_MISSING)
    return notes.drop("line_numbers", "is_latest")
