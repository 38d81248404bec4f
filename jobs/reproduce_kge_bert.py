"""Hussain and Ihsan's tables beside ours. It takes the arguments of `raysenti reproduce-kge-bert`.

python jobs/reproduce_kge_bert.py aclImdb_v1.tar.gz --results results
ray job submit -- python jobs/reproduce_kge_bert.py s3://bucket/imdb --out s3://bucket/kge --full-size
"""

import sys

from raysenti.cli.jobs import run_job

if __name__ == "__main__":
    run_job("reproduce-kge-bert", sys.argv[1:], out="reproduce-kge-bert", data=["demo"], ray=True)
