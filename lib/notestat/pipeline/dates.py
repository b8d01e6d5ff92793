"""Reading a column of dates in Spark. The driver parses each distinct date once, and there are few of those."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.inputs.dates import TIME_OF_DAY, DateOrder, read_days
from notestat.inputs.table import Table
from notestat.runs.run import Run
from notestat.runs.staging import hand_to_spark, spark_stage
from notestat.spark.transfer import driver

_MAX_DATE_LENGTH = 40  # a column that was named by mistake can hold whole notes


def with_days(run: Run, frame: DataFrame, table: Table, order: DateOrder | None, chosen_by: object = None) -> DataFrame:
    """`frame` with its `date` as a `day`, which is a `date.toordinal`.

    Where `frame` has only some of the table's rows, `chosen_by` is their fingerprint.
    """
    if "day" in frame.columns:
        return frame
    without_time = F.regexp_replace(F.col("date"), TIME_OF_DAY, "")
    frame = frame.withColumn("date", F.substring(without_time, 1, _MAX_DATE_LENGTH))
    inputs = [table.fingerprint, chosen_by]
    stage = spark_stage(run, "dates", "Reading the dates", inputs, lambda: frame.select("date").distinct())
    dates = driver.collect(stage, "distinct dates", "Check which column holds the dates.")
    dates = dates.dropna().sort_values("date")

    dates["day"] = read_days(dates.date, table.describe_column("date"), order)
    days, _ = hand_to_spark(run, frame.sparkSession, dates)
    return frame.join(days, "date", "left").drop("date")
