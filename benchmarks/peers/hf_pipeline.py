"""The Hugging Face pipeline. Its docs advise against batches on a CPU. Prints its speed and its labels."""

import json
import sys
import time

import pyarrow.parquet as pq
import transformers

if __name__ == "__main__":
    classify = transformers.pipeline("text-classification", sys.argv[1], truncation=True, device="cpu")
    texts = pq.read_table(sys.argv[2])["text"].to_pylist()
    classify(texts[0])
    started = time.perf_counter()
    labels = [answer["label"] for answer in classify(texts)]
    rate = len(texts) / (time.perf_counter() - started)
    print(json.dumps({"rate": rate, "labels": labels, "version": f"Hugging Face pipeline {transformers.__version__}"}))
