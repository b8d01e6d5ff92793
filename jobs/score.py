"""`notestat score` under spark-submit, with the same arguments.

spark-submit --properties-file conf/local.conf jobs/score.py NOTES --out DIR --model DIR
"""

import sys

from notestat.cli import main

if __name__ == "__main__":
    main(["score", *sys.argv[1:]])
