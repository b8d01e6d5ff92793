"""The direct baseline: bare pair counts with the DataFrame API and Spark's own settings, as a user would write them.

It does not stem, knows no patients and estimates nothing.

usage: direct_spark.py NOTES.parquet [--cache-on-disk]    (at 4 million notes, a cache in memory exhausts the heap)
"""

import sys
from pathlib import Path

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

VOCAB_SIZE, WINDOW = 1500, 2
SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.driver.memory": "6g",
    "spark.sql.shuffle.partitions": "8",
}


def stop_words() -> list[str]:
    """Read from the file, since importing notestat would add to the baseline's time."""
    lines = (Path(__file__).parents[1] / "lib/notestat/text/snowball-english.txt").read_text().splitlines()
    return [word for word in lines if word.isalpha() and word not in ("no", "not", "nor")]


def most_frequent(notes: DataFrame) -> list[str]:
    tokens = notes.select(F.explode("words").alias("word"))
    counts = tokens.where(~F.col("word").isin("", *stop_words())).groupBy("word").count()
    return [row.word for row in counts.orderBy(F.desc("count"), "word").limit(VOCAB_SIZE).collect()]


def count_pairs(notes: DataFrame, vocabulary: list[str]) -> DataFrame:
    kept = notes.select(F.filter("words", lambda word: word.isin(vocabulary)).alias("kept"))
    neighbours = [F.arrays_zip("kept", F.slice("kept", gap + 1, F.size("kept"))) for gap in range(1, WINDOW + 1)]
    pairs = kept.select(F.inline(F.concat(*neighbours)).alias("a", "b")).where(F.col("b").isNotNull())
    return pairs.groupBy(F.least("a", "b"), F.greatest("a", "b")).count()


def main() -> None:
    spark = SparkSession.builder.master("local[*]").config(map=SETTINGS).getOrCreate()
    letters = F.regexp_replace(F.lower("text"), r"[^a-z\s]", "")
    notes = spark.read.parquet(sys.argv[1]).select(F.split(letters, r"\s+").alias("words"))
    notes = notes.persist(StorageLevel.DISK_ONLY) if "--cache-on-disk" in sys.argv else notes.cache()
    total = count_pairs(notes, most_frequent(notes)).agg(F.sum("count")).collect()[0][0]
    print(f"{2 * total:,} ordered pairs")


if __name__ == "__main__":
    main()
