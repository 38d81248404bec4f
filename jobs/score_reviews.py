"""`raysenti predict` as a cluster job. It takes the same arguments, and always uses Ray Data.

ray job submit -- python jobs/score_reviews.py s3://bucket/run s3://bucket/pages --out s3://bucket/labels.parquet
"""

import sys

from raysenti.cli.jobs import run_job

if __name__ == "__main__":
    run_job("predict", sys.argv[1:], out="predictions.parquet", model="starter", sources=["demo"], ray=True)
