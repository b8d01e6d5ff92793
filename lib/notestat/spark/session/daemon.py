"""The parent of a local Spark's Python workers. What it loads before it forks them, none has to load again."""

import runpy
import sys

from notestat.garbage import sparing_garbage_collection


def _prefer_installed_pyspark() -> None:
    """Spark puts a zip of pyspark first on the path. It holds no bytecode, and takes seconds to compile."""
    sys.path.sort(key=lambda entry: entry.endswith((".zip", ".jar")))


def _load_kernels() -> None:
    import pyarrow as pa
    import pyspark.worker  # noqa: F401

    import notestat.cooccurrence.estimates
    import notestat.text.copies  # noqa: F401
    from notestat.text.screening import have_any

    have_any(pa.array([""]), [" "])  # numba sets itself up at the first call of any loop


if __name__ == "__main__":
    _prefer_installed_pyspark()
    with sparing_garbage_collection():  # a worker collects garbage after every task
        _load_kernels()
    runpy.run_module("pyspark.daemon", run_name="__main__")
