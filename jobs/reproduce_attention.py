"""Li and Kwong's table beside ours. It takes the arguments of `raysenti reproduce-attention`.

ray job submit -- python jobs/reproduce_attention.py
python jobs/reproduce_attention.py corpus --workers 2 --results results
"""

import sys

from raysenti.cli.jobs import run_job

if __name__ == "__main__":
    run_job("reproduce-attention", sys.argv[1:], out="reproduce-attention", data=["demo"])
