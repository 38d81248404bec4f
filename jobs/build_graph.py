"""`raysenti graph` as a cluster job. It takes the same arguments, and always uses Ray.

ray job submit -- python jobs/build_graph.py s3://bucket/corpus --out s3://bucket/graph
"""

import sys

from raysenti.cli.jobs import run_job

if __name__ == "__main__":
    run_job("graph", sys.argv[1:], out="graph", data=["demo"], ray=True)
