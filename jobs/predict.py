"""`notestat predict` under spark-submit, with the same arguments.

spark-submit --properties-file conf/local.conf jobs/predict.py NOTES --out DIR --cohort FILE --anchor TERM
"""

import sys

from notestat.cli import main

if __name__ == "__main__":
    main(["predict", *sys.argv[1:]])
