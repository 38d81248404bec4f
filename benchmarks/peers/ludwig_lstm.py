"""Ludwig's LSTM on a Parquet file of `text` and `label`. Prints reviews a second once the first steps are over."""

import json
import sys
import tempfile
import time
from importlib.metadata import version

import pandas as pd
from ludwig.api import LudwigModel
from ludwig.callbacks import Callback

BATCH, WARM_UP_STEPS = 64, 20
CONFIG = {
    "input_features": [
        {
            "name": "text",
            "type": "text",
            "preprocessing": {"max_sequence_length": 300, "most_common": 30_000, "lowercase": True},
            "encoder": {"type": "rnn", "cell_type": "lstm", "embedding_size": 50, "state_size": 50},
        }
    ],
    "output_features": [{"name": "label", "type": "category"}],
    "preprocessing": {"split": {"type": "random", "probabilities": [0.98, 0.01, 0.01]}},
    "trainer": {"epochs": 1, "batch_size": BATCH},
    "backend": {"type": "local"},
}


class Clock(Callback):
    def __init__(self):
        self.steps = []

    def on_batch_start(self, *args, **kwargs):
        self.steps.append(time.perf_counter())


if __name__ == "__main__":
    clock = Clock()
    with tempfile.TemporaryDirectory() as folder:
        LudwigModel(CONFIG, callbacks=[clock]).train(
            dataset=pd.read_parquet(sys.argv[1]), output_directory=folder, skip_save_processed_input=True
        )
    steps = clock.steps[WARM_UP_STEPS:]
    rate = BATCH * (len(steps) - 1) / (steps[-1] - steps[0])
    print(json.dumps({"rate": rate, "version": f"Ludwig {version('ludwig')} on torch {version('torch')}"}))
