"""pyspark comes with no connector for any object store. This names the one that is missing."""

import os
import re
from pathlib import Path

import pyspark

from notestat.errors import InputError

_MISSING = re.compile(r'No FileSystem for scheme:? "?(?P<scheme>\w+)|Class [\w.]+\.(?P<name>\w+FileSystem) not found')
_S3 = ("s3", "s3a", "S3AFileSystem")
_GCS = ("gs", "GoogleHadoopFileSystem")


def missing_connector(spark_message: str) -> InputError | None:
    """Our error, if Spark's says that it has no file system for a URI."""
    missing = _MISSING.search(spark_message)
    if not missing:
        return None
    kind = missing["scheme"] or missing["name"]
    if kind in _S3:
        store = "S3"
        package = f"org.apache.hadoop:hadoop-aws:{_hadoop_version()}"
    elif kind in _GCS:
        store = "Google Cloud Storage"
        package = "com.google.cloud.bigdataoss:gcs-connector:VERSION"
    else:
        store = f"this store ({kind})"
        package = "CONNECTOR"
    return InputError(
        f"Spark cannot open {store}. It lacks the connector. Run the job with spark-submit --packages {package}. "
        "On one machine you can instead give a local --work-dir and notes as CSV; tokenize and --explain then need a "
        "local --out too."
    )


def _hadoop_version() -> str:
    """That of this Spark's own Hadoop, which hadoop-aws must match exactly."""
    spark_home = Path(os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent)
    for jar in spark_home.glob("jars/hadoop-client-api-*.jar"):
        return jar.stem.removeprefix("hadoop-client-api-")
    return "HADOOP_VERSION"
