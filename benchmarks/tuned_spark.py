"""The tuned baseline: bare pair counts in Spark SQL, with no stemming, no patients and no standard errors.

It gets notestat's own Spark settings and archive of classes, and the memory to cache its words, so that the ratio
compares methods.

usage: tuned_spark.py NOTES.parquet
"""

import sys

from pyspark.sql import SparkSession

from notestat.spark.session.class_archive import ClassArchive
from notestat.spark.session.java import find_java
from notestat.spark.session.launch import QUICK_COMPILER, local_settings, quiet_settings
from notestat.text.stop_words import NEGATIONS, default_stop_words

VOCAB_SIZE, WINDOW = 1500, 2
# Here the JVM does the work, so it needs this compiler. The thresholds keep it off Spark's start-up code.
OPTIMISING_COMPILER = (
    "-XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=20000 "
    "-XX:Tier4CompileThreshold=200000 -XX:Tier4BackEdgeThreshold=400000"
)


def listed(words: list[str]) -> str:
    return ", ".join(f"'{word}'" for word in words)


def count_ordered_pairs(spark: SparkSession, path: str) -> int:
    spark.read.parquet(path).createTempView("notes")
    spark.sql(
        r"""CACHE LAZY TABLE split AS
        SELECT split(regexp_replace(lower(text), '[^a-z\\s]', ''), '\\s+') AS words FROM notes"""
    )
    stop_words = [word for word in default_stop_words("english") - NEGATIONS if word.isalpha()]
    frequent = spark.sql(
        f"""SELECT word FROM (SELECT explode(words) AS word FROM split) WHERE word NOT IN ({listed([*stop_words, ""])})
        GROUP BY word ORDER BY count(*) DESC, word LIMIT {VOCAB_SIZE}"""
    )
    vocabulary = listed([row.word for row in frequent.collect()])
    neighbours = ", ".join(f"arrays_zip(kept, slice(kept, {gap + 1}, size(kept)))" for gap in range(1, WINDOW + 1))
    total = spark.sql(
        f"""WITH cut AS (SELECT filter(words, word -> word IN ({vocabulary})) AS kept FROM split),
        pairs AS (SELECT inline(concat({neighbours})) AS (a, b) FROM cut)
        SELECT 2 * sum(n)
        FROM (SELECT count(*) AS n FROM pairs WHERE b IS NOT NULL GROUP BY least(a, b), greatest(a, b))"""
    )
    return total.collect()[0][0]


if __name__ == "__main__":
    settings = quiet_settings() | local_settings(ClassArchive(find_java()).option_to_read())
    settings |= {"spark.driver.memory": "6g", "spark.sql.shuffle.partitions": "8"}
    settings["spark.driver.extraJavaOptions"] = settings["spark.driver.extraJavaOptions"].replace(
        QUICK_COMPILER, OPTIMISING_COMPILER
    )
    session = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    print(f"{count_ordered_pairs(session, sys.argv[1]):,} ordered pairs")
