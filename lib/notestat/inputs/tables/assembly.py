"""From a table's rows to notes. A note that must not count stays, with the reason in `left_out`, to be counted."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from notestat.attrition import NOTE_EXCLUSIONS, Exclusion
from notestat.inputs.staged import as_id
from notestat.inputs.table import Table

_READ_AS_IDS = {"patient_id", "note_id", "encounter_id", "note_type"}
# SQL exports write a missing value as NULL.
_NO_ERROR = r"(?i)^\s*(0([.,]0*)?|f|false|n|no|null|na|nan|\\N)?\s*$"
_NOTE_KEYS = ["patient_id", "note_id"]


def assemble(rows: DataFrame, table: Table) -> DataFrame:
    """A row a note: our columns as text, `left_out`, and `n_rows`, how many of the table's rows it took."""
    notes = rows.select([_as_text(name, table) for name in rows.columns])
    left_out = F.lit(None).cast("string")
    if "left_out" in table.names:
        left_out = F.when(F.col("left_out") != "", F.col("left_out"))
    notes = notes.withColumns({"left_out": left_out, "n_rows": F.lit(1)})

    if "is_error" in table.names:
        notes = leave_out(notes, ~F.col("is_error").rlike(_NO_ERROR), Exclusion.MARKED_ERROR)
    if "replaces" in table.names:
        notes = _leave_out_replaced(notes)
    if "line" in table.names:
        notes = _join_lines(notes)
    return notes.drop("is_error", "replaces")


def leave_out(notes: DataFrame, condition: Column, reason: Exclusion) -> DataFrame:
    """`notes` with `reason` in `left_out` where `condition` holds. A note keeps the first reason that it is given."""
    assert reason in NOTE_EXCLUSIONS, "or it would not be counted"
    return notes.withColumn("left_out", F.coalesce("left_out", F.when(condition, reason.value)))


def _as_text(name: str, table: Table) -> Column:
    if name in _READ_AS_IDS and name in table.names:
        return as_id(name, table.schema.field(name).type)
    return F.col(name).cast("string")


def _leave_out_replaced(notes: DataFrame) -> DataFrame:
    """Those that another note names in `replaces`."""
    replaced_id = F.explode(F.split("replaces", " "))
    links = notes.select(F.col("note_id").alias("replaced_by"), replaced_id.alias("note_id"))
    names_itself = F.col("replaced_by").eqNullSafe(F.col("note_id"))
    links = links.where((F.col("note_id") != "") & ~names_itself)
    replaced = links.select("note_id", F.lit(True).alias("is_replaced")).distinct()
    marked = notes.join(replaced, "note_id", "left")
    return leave_out(marked, F.col("is_replaced"), Exclusion.REPLACED).drop("is_replaced")


def _join_lines(lines: DataFrame) -> DataFrame:
    """A row for each version of a note. Epic cuts a note even inside a word, so nothing goes between its lines."""
    notes = _gather_lines(lines)
    version = F.col("version")
    line_numbers = F.col("pieces.line")
    n_lines = F.size(line_numbers)
    has_unnumbered_line = F.exists(line_numbers, lambda number: number.isNull())
    latest_version = F.max(version).over(Window.partitionBy(*_NOTE_KEYS))

    notes = leave_out(notes, F.col("note_id").isNull() | version.isNull() | has_unnumbered_line, Exclusion.UNNUMBERED)
    notes = leave_out(notes, version < latest_version, Exclusion.REPLACED)
    notes = leave_out(notes, F.size(F.array_distinct(line_numbers)) < n_lines, Exclusion.LINES_DIFFER)
    notes = leave_out(notes, F.array_max(line_numbers) > n_lines, Exclusion.LINES_MISSING)
    return notes.withColumn("text", F.array_join(F.col("pieces.text"), "")).drop("pieces", "version")


def _gather_lines(lines: DataFrame) -> DataFrame:
    """A row for each version of a note, with its `pieces`: each `line` and its `text`, in order."""
    line_number = F.expr("try_cast(line as decimal(20, 1))")
    version = F.expr("try_cast(version as decimal(38, 1))") if "version" in lines.columns else F.lit(0)
    lines = lines.withColumns({"line": line_number, "version": version})

    keys = [*_NOTE_KEYS, "version"]
    piece = F.struct("line", F.coalesce("text", F.lit("")).alias("text"))
    pieces = F.array_sort(F.collect_set(piece))  # a set, since a join in the export can repeat a line
    other_columns = [name for name in lines.columns if name not in {*keys, "line", "text", "n_rows"}]
    others = [F.min(name).alias(name) for name in other_columns]
    return lines.groupBy(*keys).agg(pieces.alias("pieces"), F.count("*").alias("n_rows"), *others)
