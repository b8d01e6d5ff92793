"""`notestat run` under spark-submit, with the same arguments.

spark-submit --properties-file conf/local.conf jobs/run.py STUDY.toml
"""

import sys

from notestat.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
