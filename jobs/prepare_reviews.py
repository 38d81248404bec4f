"""`raysenti prepare` as a cluster job. It takes the same arguments, and always uses Ray Data.

ray job submit -- python jobs/prepare_reviews.py s3://bucket/pages --out s3://bucket/corpus
"""

import sys

from raysenti.cli.jobs import run_job

if __name__ == "__main__":
    run_job("prepare", sys.argv[1:], out="corpus", sources=["demo"], ray=True)
