"""Write a `bert` run for use without raysenti, and check that it answers alike."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa

from raysenti.errors import UserError
from raysenti.location import Location, PathLike
from raysenti.models.bert import Bert
from raysenti.progress import say
from raysenti.reporting.model_card import model_card
from raysenti.runs.run import EXPORT, METRICS_FILE, SEEN_FILE, Run
from raysenti.storage import Json
from raysenti.workflows.loading import run_folder, run_identity
from raysenti.workspace import workspace

SAMPLES = [
    "Superb.",
    "A waste of time.",
    "Not bad at all.",
    "Déjà vu?",
    "The cast is great, but the plot is dull. " * 5,
]
TOLERANCE = 1e-3


def export(model: PathLike, out: PathLike, *, overwrite: bool = False) -> Json:
    """Make a Hugging Face folder at `out`, which also holds the model as ONNX, and its card."""
    source, out = run_folder(model), Location.of(out)
    if EXPORT.is_at(source):
        raise UserError(f"{model} is an export already. Copy it, or give the run that it came from.")
    run = Run.load(source, exact=True)
    config = _exportable(run)
    request = {"run": run_identity(source)}
    if EXPORT.is_done(out, request, overwrite):
        say(f"{out} already holds this model.")
        return {"export": str(out), **EXPORT.finished_manifest(out)["report"]}
    from raysenti.runs.plain import plain_probabilities, write_plain

    with workspace(out) as work, EXPORT.publishing(out, work) as folder:
        say("Writing the model for transformers and as ONNX")
        write_plain(run, config.max_length, folder)
        lengths = run.tokenizer.encode(pa.array(SAMPLES)).lengths
        texts = [text for text, length in zip(SAMPLES, lengths, strict=True) if length < config.max_length]
        expected = [[row[f"p_{label}"] for label in run.labels] for row in run.predict(texts)]
        gaps = {name: float(np.abs(each - expected).max()) for name, each in plain_probabilities(folder, texts).items()}
        if not max(gaps.values()) < TOLERANCE:
            raise UserError(f"The export would answer differently from the run ({gaps}), so none is written.")

        encoder = Path(config.encoder).name if config.encoder.count("/") != 1 else config.encoder  # no user's paths
        card = model_card(config, encoder, json.loads((source / METRICS_FILE).read_bytes()), gaps)
        (folder / "README.md").write_text(card, encoding="utf-8")
        shutil.copy(source / SEEN_FILE, folder)
        report = {"model": run.name, "labels": run.labels, "gaps": gaps}
        settings = config.model_dump() | {"encoder": encoder}
        EXPORT.seal(folder, request, report | {"settings": settings, "temperature": 1.0, "report": report})
    return {"export": str(out), **report}


def _exportable(run: Run) -> Bert:
    if type(run.model) is not Bert:
        raise UserError(f"Only `bert` can be exported, and this is {run.name}. Its run is a folder that can be moved.")
    if run.model.cleaning != "default":
        raise UserError("The plain libraries lack the paper's cleaning. Train with --set cleaning=default to export.")
    return run.model
