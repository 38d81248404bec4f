"""From a pile of reviews to a sentiment model, on a laptop or a Ray cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raysenti.errors import UserError
    from raysenti.workflows.auto import auto
    from raysenti.workflows.build_graph import build_graph
    from raysenti.workflows.dashboard import dashboard
    from raysenti.workflows.demo import demo
    from raysenti.workflows.evaluate import evaluate
    from raysenti.workflows.export import export
    from raysenti.workflows.fetch import fetch
    from raysenti.workflows.insights import insights
    from raysenti.workflows.loading import load
    from raysenti.workflows.predict import predict
    from raysenti.workflows.prepare import prepare
    from raysenti.workflows.report import report
    from raysenti.workflows.reproduce_attention import reproduce_attention
    from raysenti.workflows.reproduce_kge_bert import reproduce_kge_bert
    from raysenti.workflows.serve import serve
    from raysenti.workflows.train import train
    from raysenti.workflows.tune import tune

__all__ = [
    "UserError",
    "auto",
    "build_graph",
    "dashboard",
    "demo",
    "evaluate",
    "export",
    "fetch",
    "insights",
    "load",
    "predict",
    "prepare",
    "report",
    "reproduce_attention",
    "reproduce_kge_bert",
    "serve",
    "train",
    "tune",
]
_MODULES = {name: f"workflows.{name}" for name in __all__} | {
    "UserError": "errors",
    "load": "workflows.loading",
}


def __getattr__(name: str) -> Any:
    """Imports wait until a name is used, which keeps `raysenti --help` instant."""
    if name not in _MODULES:
        raise AttributeError(f"module 'raysenti' has no attribute {name!r}")
    return getattr(import_module(f"raysenti.{_MODULES[name]}"), name)
