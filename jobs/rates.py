"""spark-submit --properties-file conf/local.conf jobs/rates.py ARGUMENTS: those of `notestat rates`."""

import os
import sys

if __name__ == "__main__":
    # Python looks in this folder first, where code.py, inspect.py and tokenize.py would hide its own.
    sys.path = [folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__))]
    from notestat.cli import main

    main(["rates", *sys.argv[1:]])
