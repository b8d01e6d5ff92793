"""Deciding how the rows of notes that take several are joined."""

from pyspark.sql import DataFrame

from notestat.errors import plural
from notestat.inputs.table import Table
from notestat.inputs.tables.assembly import as_text
from notestat.inputs.tables.lines import Cut, count_lengths
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.transfer import driver


def choose_cut(run: Run, rows: DataFrame, table: Table, cut_length: int | None) -> Cut | None:
    """The rule for joining the table's rows, or None if each row is a note. `cut_length` is the user's."""
    if "line" not in table.names:
        run.warn_unused("cut_length", because="the notes have no column LINE beside a note's id")
        return None
    stage = spark_stage(
        run, "lengths", "Measuring the rows", table.fingerprint, lambda: count_lengths(as_text(rows, table))
    )
    lengths = driver.collect(stage, "lengths of rows")
    if table.layout is None:  # in a plain table, a column of that name can mean something else
        if lengths.empty:
            run.warn_unused("cut_length", because="no note takes several rows")
            return None
        run.warn(
            f"The rows of {table.shown} that share a {table.names['note_id']} were joined into one note, in the order "
            f"of {table.names['line']}. If each row is a note of its own, rename the column {table.names['line']}."
        )
    if cut_length:
        return Cut(cut_length, share_of_longest=0)

    cut = Cut.from_lengths(lengths)
    n_doubtful = cut.n_doubtful_breaks(lengths)
    if n_doubtful:
        run.warn(
            f"{plural(n_doubtful, 'short row ends', 'short rows end')} in a letter or digit before a row that starts "
            "with one. A line break was put between them, since exports drop those. If yours cuts such rows inside "
            "words, give the length at which it cuts with --cut-length."
        )
    return cut
