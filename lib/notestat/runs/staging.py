"""A run's Spark session, and the stages that pass between Spark and the driver."""

from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from notestat.inputs.formats.dataframes import content_fingerprint
from notestat.inputs.table import Table
from notestat.runs.run import Run
from notestat.spark.session.current import get_session, is_provided, running_session
from notestat.spark.session.java import find_java
from notestat.spark.session.preflight import check_store, check_workers, is_on_this_machine
from notestat.spark.transfer import parquet
from notestat.store.arrow_types import with_untyped_as_text
from notestat.store.location import Location
from notestat.store.stages import Stage


def spark_stage(
    run: Run, name: str, title: str, inputs: object, frame: Callable[[], DataFrame], *, packed: bool = False
) -> Stage:
    """The stage that holds `frame()`. It is computed only if no earlier run made it from the same `inputs`."""
    return run.stages.make(name, title, inputs, lambda folder: parquet.write(frame(), folder, packed=packed))


def hand_to_spark(run: Run, spark: SparkSession, table: pd.DataFrame) -> tuple[DataFrame, Stage]:
    """A small table of the driver's as a Spark DataFrame, and the stage that stands for it in fingerprints."""
    columns = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    schema = with_untyped_as_text(columns.schema)

    def write(folder: Location) -> None:
        with (folder / "rows.parquet").create() as file:
            pq.write_table(columns.cast(schema), file)

    stage = run.stages.make("lookup", "", content_fingerprint(columns), write)
    return parquet.read(spark, stage.folder, schema), stage


def session_for(run: Run, master: str | None, *tables: Table | None) -> SparkSession:
    """The session of a DataFrame among `tables`, or else that of `master`. A cluster's workers are checked once."""
    brought = next((table.session for table in tables if table and table.session), None)
    if not (brought or running_session()):
        run.progress.say("Starting Spark")
    spark = get_session(master, brought)
    if spark not in run.checked_sessions:
        _check_session(run, spark)
        run.checked_sessions.append(spark)
    return spark


def check_cluster(run: Run, master: str | None, *tables: Table | None) -> None:
    """Fail before a long read of a CSV, and before any note is copied to a store, if Spark cannot do the work.

    With a local work folder our own Spark starts only after that read, so that a broken file is refused at once.
    """
    if is_provided(master) or not run.stages.folder.is_local:
        session_for(run, master, *tables)
    else:
        find_java()


def _check_session(run: Run, spark: SparkSession) -> None:
    work = run.stages.folder
    if not work.is_local:
        with run.progress.step("Checking the store"):
            check_store(spark, work)
    if not is_on_this_machine(spark):
        with run.progress.step("Checking the workers"):
            check_workers(spark, work)
