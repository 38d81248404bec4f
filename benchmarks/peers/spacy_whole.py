"""spaCy's whole pipeline, through `nlp.pipe` as its docs advise. It extracts nothing. Prints its speed."""

import json
import os
import sys
import time
from multiprocessing import set_start_method

import pyarrow.parquet as pq
import spacy

if __name__ == "__main__":
    set_start_method("fork")  # so that its workers' imports are not timed
    texts, processes = pq.read_table(sys.argv[1])["text"].to_pylist(), int(sys.argv[2])
    nlp = spacy.load(os.environ.get("RAYSENTI_SPACY_MODEL", "en_core_web_sm"))
    started = time.perf_counter()
    count = sum(1 for _ in nlp.pipe(texts, n_process=processes))
    print(json.dumps({"rate": count / (time.perf_counter() - started), "version": f"spaCy {spacy.__version__}"}))
