"""Li and Kwong's search over learning rate, dropout and hidden size. It takes the arguments of `raysenti tune`.

ray job submit -- python jobs/tune_lstm.py
ray job submit -- python jobs/tune_lstm.py s3://bucket/corpus --model attention --budget 2h --out s3://bucket/sweep
"""

import sys

from raysenti.cli.jobs import run_job

if __name__ == "__main__":
    run_job("tune", sys.argv[1:], out="tune-lstm", data=["demo"], model="lstm", recipe="paper", budget="5m")
