"""The models by name. Each is imported only when asked for, as most of them bring in torch."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from raysenti.errors import unknown

if TYPE_CHECKING:
    from raysenti.models.base import Model

DEFAULT_MODEL = "ngram"
REGISTRY = {
    "ngram": "ngram:Ngram",
    "rnn": "recurrent:Rnn",
    "lstm": "recurrent:Lstm",
    "bilstm": "bidirectional:BiLstm",
    "attention": "recurrent:Attention",
    "han": "hierarchical:Han",
    "bert": "bert:Bert",
    "cascade": "bert:Cascade",
    "bert-lstm": "bert:BertLstm",
    "bert-bilstm": "bert:BertBiLstm",
    "kge-bert": "with_graph:KgeBert",
    "kg-fusion": "with_graph:KgFusion",
}


def model_class(name: str) -> "type[Model]":
    if name not in REGISTRY:
        raise unknown("model", name, REGISTRY)
    return resolve_name(f"{__name__}.{REGISTRY[name]}")
