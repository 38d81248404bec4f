"""An int8 copy of an encoder for CPUs, which is kept only if it answers as the original does."""

import numpy as np

from raysenti.calibration import calibrated, fit_temperature
from raysenti.progress import say
from raysenti.runs.onnx import as_int8, onnx_scorer
from raysenti.runs.run import Run
from raysenti.storage import Json
from raysenti.training.examples import Examples

ROWS_TO_SMOOTH, ROWS_CHECKED = 8, 256
MOST_LOSS = 0.002


def checked_fast_path(run: Run, examples: Examples, dev_logits: np.ndarray, share: float) -> tuple[bytes | None, Json]:
    """The loss in accuracy is the one that the original's probabilities expect. A count of the few answers that
    change from right to wrong, or back, would be mostly luck. The encoder reads at most this `share` of reviews."""
    from raysenti.inference import loaded_network
    from raysenti.runs.smoothing import smooth

    say("Making an int8 copy for CPUs, and checking it on dev")
    dev = examples.rows["dev"]
    sample = np.random.default_rng(0).permutation(len(dev))[:ROWS_CHECKED]
    try:
        classifier = loaded_network(run.model, run.weights, run.tokenizer, len(run.labels)).encoder
        smooth(classifier, examples.tokens.take(examples.rows["train"][:ROWS_TO_SMOOTH]))
        copy = as_int8(classifier)
        answers = onnx_scorer(copy)(examples.tokens.take(dev[sample])).argmax(axis=1)
    except Exception as error:  # not every architecture can be exported, and that must not cost the training
        cause = str(error).strip().partition("\n")[0]
        say(f"This encoder has no int8 copy: {cause}")
        return None, {"kept": False, "error": cause}
    original = calibrated(dev_logits[sample], fit_temperature(dev_logits, examples.labels_of("dev")))
    loss = share * float((original.max(axis=1) - original[np.arange(len(sample)), answers]).mean())
    check = {"rows": len(sample), "agreement": float((answers == original.argmax(axis=1)).mean()), "loss": loss}
    if loss > MOST_LOSS:
        say(f"The int8 copy would lose about {100 * loss:.1f} points, so predictions will use the original.")
    return copy if loss <= MOST_LOSS else None, {"kept": loss <= MOST_LOSS, **check}
