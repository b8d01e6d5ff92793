"""`notestat embed` under spark-submit, with the same arguments.

spark-submit --properties-file conf/local.conf jobs/embed.py NOTES... --out DIR
"""

import sys

from notestat.cli import main

if __name__ == "__main__":
    main(["embed", *sys.argv[1:]])
