"""An encoder as ONNX: writing it, shrinking it to int8, and scoring with it."""

import logging
import os
import tempfile
import threading
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np

from raysenti.mapping import map_here
from raysenti.models.base import Scorer
from raysenti.text.ragged import Ragged

ONNX_FILE = "model.onnx"
INPUTS = ["input_ids", "attention_mask"]


def runtime() -> ModuleType:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to Microsoft, from the moment it is imported
    import onnxruntime

    onnxruntime.set_default_logger_severity(3)
    return onnxruntime


def write_onnx(classifier: Any, file: Path) -> None:
    """From a Hugging Face classifier, for batches of any shape."""
    import torch

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.classifier = classifier

        def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
            return self.classifier(input_ids=input_ids, attention_mask=attention_mask).logits

    sample = torch.full((2, 7), 5), (torch.arange(7) < torch.tensor([[7], [4]])).long()
    classifier.set_attn_implementation("eager")  # the fused one is exported with a costly guard against NaN
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Logits().eval(),
            sample,
            file,
            input_names=INPUTS,
            output_names=["logits"],
            dynamic_shapes=[{0: "reviews", 1: "tokens"}] * 2,
            external_data=False,
            verbose=False,
        )


def as_int8(classifier: Any) -> bytes:
    runtime()
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory(prefix="raysenti-") as folder:
        whole, shrunk = Path(folder, "whole.onnx"), Path(folder, "shrunk.onnx")
        write_onnx(classifier, whole)
        # Seven bits, since a CPU without VNNI overflows on eight, and the check must hold on every machine.
        with patch.object(logging.root, "handlers", [logging.NullHandler()]):  # it gives advice to the root logger
            quantize_dynamic(whole, shrunk, ["MatMul", "Gather"], per_channel=True, reduce_range=True)
        return shrunk.read_bytes()


def onnx_scorer(model: bytes | Path) -> Scorer:
    """One review at a time on each core. In a batch, int8's scale would make a review's answer depend on the others."""
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    # The fused kernel takes five times as long as the addition and the norm apart.
    options.add_session_config_entry("optimization.disable_specified_optimizers", "SkipLayerNormFusion")
    session, turn = runtime().InferenceSession(model, options, ["CPUExecutionProvider"]), threading.Lock()
    classes = session.get_outputs()[0].shape[1]

    def one(ids: np.ndarray) -> np.ndarray:
        return session.run(None, dict(zip(INPUTS, (ids[None], np.ones_like(ids)[None]), strict=True)))[0][0]

    def score(tokens: Ragged) -> np.ndarray:
        rows = np.split(tokens.values.astype(np.int64), tokens.offsets[1:])[:-1]
        with turn:
            return np.array(list(map_here(one, rows)), np.float32).reshape(-1, classes)

    return score
