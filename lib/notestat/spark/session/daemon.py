"""The parent of a local Spark's Python workers.

Spark puts a zip of pyspark first on their path. It holds no bytecode, so every worker would spend seconds compiling
it. A local worker can use the driver's installed copy.
"""

import runpy
import sys

if __name__ == "__main__":
    sys.path.sort(key=lambda entry: entry.endswith((".zip", ".jar")))
    runpy.run_module("pyspark.daemon", run_name="__main__")
