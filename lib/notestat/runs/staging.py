"""Stages that pass between Spark and the driver."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from notestat.inputs.dates import TIME_OF_DAY, DateOrder, read_days
from notestat.inputs.formats.dataframes import content_fingerprint
from notestat.inputs.table import Table
from notestat.runs.run import Run
from notestat.spark.session.current import get_session, is_provided, running_session
from notestat.spark.session.preflight import check_workers, is_on_this_machine
from notestat.spark.transfer import driver, parquet
from notestat.store.location import Location
from notestat.store.stages import Stage


def spark_stage(
    run: Run, name: str, title: str, inputs: object, frame: Callable[[], DataFrame], *, packed: bool = False
) -> Stage:
    return run.stages.make(name, title, inputs, lambda folder: parquet.write(frame(), folder, packed=packed))


def hand_to_spark(run: Run, spark: SparkSession, table: pd.DataFrame) -> tuple[DataFrame, Stage]:
    """A small table of the driver's, to join with the notes."""
    columns = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    schema = pa.schema(f.with_type(pa.string()) if pa.types.is_null(f.type) else f for f in columns.schema)

    def write(folder: Location) -> None:
        with (folder / "rows.parquet").create() as file:
            pq.write_table(columns.cast(schema), file)

    stage = run.stages.make("lookup", "", content_fingerprint(columns), write)
    return parquet.read(spark, stage.folder, schema), stage


def session_for(run: Run, master: str | None, *tables: Table | None) -> SparkSession:
    brought = next((table.session for table in tables if table and table.session), None)
    if not (brought or running_session()):
        run.progress.say("Starting Spark")
    spark = get_session(master, brought)
    if spark not in run.checked_sessions and not is_on_this_machine(spark):
        with run.progress.step("Checking the workers"):
            check_workers(spark, run.stages.folder)
        run.checked_sessions.append(spark)
    return spark


def check_cluster(run: Run, master: str | None, *tables: Table | None) -> None:
    """Before a long read of a CSV. Our own Spark starts only after it, so that a broken file is refused at once."""
    if is_provided(master):
        session_for(run, master, *tables)


def with_days(run: Run, frame: DataFrame, table: Table, order: DateOrder | None, chosen_by: object = None) -> DataFrame:
    """`frame` with its `date` as a `day`. The driver reads each distinct day once, and there are few of those.

    Where `frame` has only some of the table's rows, `chosen_by` is their fingerprint.
    """
    if "day" in frame.columns:
        return frame
    inputs, shown = [table.fingerprint, chosen_by], f"The column {table.names['date']!r} of {table.shown}"
    written = frame.withColumn("date", F.substring(F.regexp_replace(F.col("date"), TIME_OF_DAY, ""), 1, 40))
    stage = spark_stage(run, "dates", "Reading the dates", inputs, lambda: written.select("date").distinct())
    dates = driver.collect(stage, "distinct dates", "Check which column holds the dates.").dropna().sort_values("date")
    days, _ = hand_to_spark(run, frame.sparkSession, dates.assign(day=read_days(dates.date, shown, order)))
    return written.join(days, "date", "left").drop("date")
