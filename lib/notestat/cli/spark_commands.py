"""Written by `make generated`: the commands that always use Spark, known before any is imported."""

SPARK_COMMANDS = ("code", "demo", "embed", "inspect", "mentions", "pmi", "predict", "rates", "run", "score", "tokenize")
