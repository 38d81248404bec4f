"""PyKEEN's TransE with its defaults, trained until it reaches a hits@10. Prints its times and scores."""

import json
import os
import sys
import tempfile
import time
from importlib.metadata import version

import numpy as np
import torch

if __name__ == "__main__":
    os.environ["PYSTOW_HOME"] = tempfile.gettempdir()
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.models import TransE
    from pykeen.training import SLCWATrainingLoop
    from pykeen.triples import CoreTriplesFactory

    train, scored, known = map(torch.from_numpy, np.load(sys.argv[1]).values())
    wanted, most_epochs = float(sys.argv[2]), int(sys.argv[3])
    triples = CoreTriplesFactory.create(train, int(known[:, ::2].max()) + 1, int(known[:, 1].max()) + 1)
    model = TransE(triples_factory=triples, random_seed=0)
    loop, seconds, curve = SLCWATrainingLoop(model=model, triples_factory=triples), 0.0, []
    for epoch in range(1, most_epochs + 1):
        started = time.perf_counter()
        loop.train(triples, num_epochs=epoch, continue_training=epoch > 1, use_tqdm=False)
        seconds += time.perf_counter() - started
        ranks = RankBasedEvaluator().evaluate(model, scored, 16, additional_filter_triples=known, use_tqdm=False)
        curve.append({"epochs": epoch, "seconds": seconds, "hits_at_10": ranks.get_metric("hits@10")})
        if curve[-1]["hits_at_10"] >= wanted:
            break
    print(json.dumps({"curve": curve, "version": f"PyKEEN {version('pykeen')}"}))
