"""Finding, starting and checking a Spark."""
