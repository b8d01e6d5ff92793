"""Written by `make generated`: the commands that use Spark, known before any of them is imported."""

SPARK_COMMANDS = (
    "code",
    "cohort",
    "demo",
    "embed",
    "inspect",
    "mentions",
    "nearest",
    "pmi",
    "predict",
    "rates",
    "run",
    "score",
    "tokenize",
)
