"""`raysenti prepare` as a cluster job. It takes the same arguments, and always uses Ray Data.

ray job submit --working-dir jobs -- python prepare_reviews.py s3://bucket/pages --out /data/corpus
"""

import sys

from raysenti.cli.main import main

if __name__ == "__main__":
    main(["prepare", "--ray", *sys.argv[1:]])
