"""From a table's rows to notes. A note that must not count stays, with the reason in `left_out`, to be counted."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from notestat.attrition import NOTE_EXCLUSIONS, Exclusion
from notestat.inputs.staged import as_id
from notestat.inputs.table import Table

_IDS = ["patient_id", "note_id", "encounter_id"]
# SQL exports write a missing value as NULL.
_NO_ERROR = r"(?i)^\s*(0([.,]0*)?|f|false|n|no|null|na|nan|\\N)?\s*$"


def assemble(rows: DataFrame, table: Table) -> DataFrame:
    """A row a note: our columns as text, `left_out`, and `n_rows`, how many of the table's rows it took."""
    types = {field.name: field.type for field in table.schema}
    notes = rows.select(
        *(
            as_id(name, types[name]) if name in types.keys() & {*_IDS, "note_type"} else F.col(name).cast("string")
            for name in rows.columns
        )
    )
    given = F.when(F.col("left_out") != "", F.col("left_out")) if "left_out" in types else F.lit(None).cast("string")
    notes = notes.withColumns({"left_out": given, "n_rows": F.lit(1)})
    if "is_error" in types:
        notes = leave_out(notes, ~F.col("is_error").rlike(_NO_ERROR), Exclusion.MARKED_ERROR)
    if "replaces" in types:
        notes = _without_replaced(notes)
    if "line" in types:
        notes = _join_lines(notes)
    return notes.drop("is_error", "replaces")


def leave_out(notes: DataFrame, condition: Column, reason: Exclusion) -> DataFrame:
    """A note keeps the first reason that it is given."""
    assert reason in NOTE_EXCLUSIONS, "or it would not be counted"
    return notes.withColumn("left_out", F.coalesce("left_out", F.when(condition, reason.value)))


def _without_replaced(notes: DataFrame) -> DataFrame:
    named = notes.select(F.col("note_id").alias("by"), F.explode(F.split("replaces", " ")).alias("note_id"))
    replaced = named.where("note_id != '' and not by <=> note_id").select("note_id", F.lit(True).alias("is_replaced"))
    marked = notes.join(replaced.distinct(), "note_id", "left")
    return leave_out(marked, F.col("is_replaced"), Exclusion.REPLACED).drop("is_replaced")


def _join_lines(lines: DataFrame) -> DataFrame:
    """Epic cuts a note even inside a word, so nothing goes between its lines. The highest version is the latest."""
    has_version = "version" in lines.columns
    lines = lines.withColumns(
        {
            "line": F.expr("try_cast(line as decimal(20, 1))"),
            "version": F.expr("try_cast(version as decimal(38, 1))") if has_version else F.lit(0),
        }
    )
    keys = ["patient_id", "note_id", "version"]
    others = [F.min(name).alias(name) for name in lines.columns if name not in {*keys, "line", "text", "n_rows"}]
    # A set, since a join in the export can repeat a line.
    pieces = F.array_sort(F.collect_set(F.struct("line", F.coalesce("text", F.lit("")).alias("text"))))
    notes = lines.groupBy(*keys).agg(pieces.alias("pieces"), F.count("*").alias("n_rows"), *others)

    numbers = F.col("pieces.line")
    is_unnumbered = F.col("note_id").isNull() | F.col("version").isNull() | F.exists(numbers, lambda n: n.isNull())
    notes = leave_out(notes, is_unnumbered, Exclusion.UNNUMBERED)
    notes = leave_out(
        notes, F.col("version") < F.max("version").over(Window.partitionBy(*keys[:2])), Exclusion.REPLACED
    )
    notes = leave_out(notes, F.size(F.array_distinct(numbers)) < F.size(numbers), Exclusion.LINES_DIFFER)
    notes = leave_out(notes, F.array_max(numbers) > F.size(numbers), Exclusion.LINES_MISSING)
    return notes.withColumn("text", F.array_join(F.col("pieces.text"), "")).drop("pieces", "version")
