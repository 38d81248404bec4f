"""Fetching a pretrained encoder by its name or folder. Code that comes with one is never run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from raysenti.errors import UserError
from raysenti.models.base import Weights
from raysenti.text.subwords import read_files

POSITIONS_AFTER_PADDING = {"roberta", "xlm-roberta", "camembert", "mpnet", "longformer"}
"""These count positions from the padding id on, which takes up two."""


@cache
def config_of(encoder: str) -> Any:
    from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoConfig

    with _fetching(encoder) as name:
        config = plain_config(AutoConfig.from_pretrained(name, trust_remote_code=False).to_dict())
    if type(config) not in MODEL_FOR_MASKED_LM_MAPPING or config.is_encoder_decoder:
        raise UserError(f"{encoder} is a {config.model_type} model, which is no text encoder. Choose one like BERT.")
    return config


def plain_config(stored: dict[str, Any]) -> Any:
    """Without the entries that can name code or kernels on the hub, and without any earlier labels."""
    from transformers import AutoConfig

    unwanted = (
        "implementation",
        "auto_map",
        "quantization_config",
        "_name_or_path",
        "id2label",
        "label2id",
        "problem_type",
    )
    return AutoConfig.for_model(**{key: stored[key] for key in stored if not any(part in key for part in unwanted)})


def longest_input(config: Any) -> int:
    return config.max_position_embeddings - 2 * (config.model_type in POSITIONS_AFTER_PADDING)


@cache
def files_of(encoder: str) -> dict[str, bytes]:
    from transformers import AutoTokenizer

    with _fetching(encoder) as name, tempfile.TemporaryDirectory() as folder:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers makes of a folder without one
            raise OSError("It has no tokenizer")
        tokenizer.save_pretrained(folder)
        config_of(encoder).save_pretrained(folder)
        return read_files(Path(folder))


def weights_of(encoder: str) -> Weights:
    """Without any head that it was saved with."""
    import torch
    from transformers import AutoModel

    with _fetching(encoder) as name:
        model, report = AutoModel.from_pretrained(
            name,
            config=copy(config_of(encoder)),
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if lacking := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise OSError(f"Its weights lack {lacking[0]}")
    return {key: tensor.numpy() for key, tensor in model.state_dict().items() if key not in report["missing_keys"]}


def quietly() -> None:
    import huggingface_hub
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    huggingface_hub.logging.set_verbosity_error()


@contextmanager
def _fetching(encoder: str) -> Iterator[str]:
    quietly()
    try:
        yield str(Path(encoder).expanduser()) if encoder.startswith("~") else encoder
    except Exception as error:  # the hub's client, the file formats and each architecture all have their own
        if "trust_remote_code" in str(error):
            raise UserError(f"{encoder} needs code of its own, which raysenti never runs. Choose another.") from None
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(
            f"Cannot load the encoder {encoder!r}: {cause}. Check its name on huggingface.co and your connection, "
            "or give a folder with --set encoder=FOLDER."
        ) from None
