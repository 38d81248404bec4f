"""The spaCy pipeline, cut down to tagging and parsing, and kept as plain bytes so that it travels with a model."""

import hashlib
import importlib
import importlib.util
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from raysenti.errors import UserError
from raysenti.progress import say

USUAL = "en_core_web_sm"
UNUSED = ["ner", "senter", "attribute_ruler"]
NEEDED = ["tagger", "parser", "lemmatizer"]
CONFIG_FILE, DATA_FILE = "spacy.cfg", "spacy.bin"
DOWNLOAD_SECONDS = 180


@dataclass(frozen=True)
class Pipeline:
    config: bytes
    data: bytes

    @classmethod
    def load(cls, folder: Path) -> "Pipeline":
        return cls((folder / CONFIG_FILE).read_bytes(), (folder / DATA_FILE).read_bytes())

    def save(self, folder: Path) -> None:
        (folder / CONFIG_FILE).write_bytes(self.config)
        (folder / DATA_FILE).write_bytes(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.config, self.data)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:16]

    @cached_property
    def nlp(self) -> Any:
        import spacy
        from thinc.api import Config, use_ops

        with use_ops("numpy", use_blis=False):  # NumPy's matrix product is quicker than the BLIS that thinc brings
            return spacy.util.load_model_from_config(Config().from_bytes(self.config)).from_bytes(self.data)


def find_pipeline(given: str | None) -> Pipeline:
    """An installed package or a folder."""
    return _found(given or os.environ.get("RAYSENTI_SPACY_MODEL") or USUAL)


@cache
def _found(name: str) -> Pipeline:
    import spacy

    if name == USUAL and not importlib.util.find_spec(USUAL):
        _download()
    try:
        nlp = spacy.load(name if spacy.util.is_package(name) else Path(name).expanduser(), exclude=UNUSED)
    except (OSError, ValueError):
        raise UserError(
            f"Cannot load the spaCy model {name}. Run `{Path(sys.executable).name} -m spacy download {USUAL}`, or name "
            "a model's folder in RAYSENTI_SPACY_MODEL."
        ) from None
    if nlp.lang != "en" or not set(NEEDED) <= set(nlp.pipe_names):
        raise UserError(f"The spaCy model {name} will not do. Give an English one with a {', a '.join(NEEDED)}.")
    return Pipeline(nlp.config.to_bytes(), nlp.to_bytes(exclude=["meta.json"]))


def _download() -> None:
    say(f"Downloading spaCy's {USUAL}. This happens once.")
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [sys.executable, "-m", "spacy", "download", USUAL], capture_output=True, timeout=DOWNLOAD_SECONDS
        )
    importlib.invalidate_caches()
