"""A `bert` run as the files of the plain libraries: Hugging Face's, and ONNX."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from raysenti.calibration import calibrated
from raysenti.inference import loaded_network
from raysenti.models.hub import quietly
from raysenti.runs.onnx import INPUTS, ONNX_FILE, runtime, write_onnx
from raysenti.runs.run import Run


def write_plain(run: Run, max_length: int, folder: Path) -> None:
    """The temperature goes into the last layer, so that a plain softmax is calibrated."""
    quietly()
    classifier = loaded_network(run.model, run.weights, run.tokenizer, len(run.labels)).encoder
    last = [part for part in classifier.modules() if isinstance(part, torch.nn.Linear)][-1]
    for weight in last.parameters():
        weight.data /= run.temperature
    classifier.config.id2label = dict(enumerate(run.labels))
    classifier.config.label2id = {label: number for number, label in enumerate(run.labels)}
    run.tokenizer.save(folder)
    classifier.save_pretrained(folder)
    tokenizer: Any = AutoTokenizer.from_pretrained(folder, model_max_length=max_length, trust_remote_code=False)
    tokenizer.backend_tokenizer.enable_truncation(max_length)
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.save_pretrained(folder)
    write_onnx(classifier, folder / ONNX_FILE)


def plain_probabilities(folder: Path, texts: list[str]) -> dict[str, np.ndarray]:
    """By each library, from the files alone."""
    batch = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        logits = AutoModelForSequenceClassification.from_pretrained(folder, trust_remote_code=False)(**batch).logits
    session = runtime().InferenceSession(folder / ONNX_FILE, providers=["CPUExecutionProvider"])
    (of_onnx,) = session.run(None, {name: batch[name].numpy() for name in INPUTS})
    return {"transformers": calibrated(logits.numpy(), 1), "ONNX Runtime": calibrated(of_onnx, 1)}
