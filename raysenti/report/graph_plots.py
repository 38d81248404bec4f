"""Pictures of a graph and of its embedding, as PNG."""

from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from raysenti.graph.extractor import PARTS
from raysenti.graph.names import Names
from raysenti.report.plots import png
from raysenti.text.counts import merged_counts
from raysenti.text.stop_words import without_stop_words

INCHES = (13, 9)
EDGES, EDGES_A_SUBJECT, DOTS, NAMED_DOTS = 60, 8, 1000, 220
LONGEST_LABEL = 24


def graph_plot(triples: Iterable[pa.Table], names: Names) -> bytes:
    """The commonest triples between the commonest entities."""
    ends = names.entities.take(_telling(names))
    between = (table.filter(pc.field("subject").isin(ends) & pc.field("object").isin(ends)) for table in triples)
    counts = merged_counts((table.append_column("count", [np.ones(len(table), int)]) for table in between), PARTS)
    graph = nx.DiGraph()
    for row in counts.sort_by([("count", "descending"), *((part, "ascending") for part in PARTS)]).to_pylist():
        subject, target = row["subject"], row["object"]
        has_room = subject not in graph or graph.out_degree(subject) < EDGES_A_SUBJECT
        if graph.number_of_edges() < EDGES and has_room and subject != target and not graph.has_edge(subject, target):
            graph.add_edge(subject, target, relation=row["relation"])

    figure, panel = _panel("The commonest triples")
    places = nx.forceatlas2_layout(graph.to_undirected(), max_iter=300, strong_gravity=True, gravity=0.1, seed=0)
    nx.draw_networkx_edges(graph, places, ax=panel, edge_color="0.65", node_size=900)
    for subject, target, relation in graph.edges(data="relation"):
        _label(panel, (places[subject] + places[target]) / 2, relation, size=7, color="C3")
    for name, place in places.items():
        box = {"boxstyle": "round", "fc": "#cfe3f5" if graph.out_degree(name) else "#f2f2f2", "ec": "none"}
        _label(panel, place, name, size=9, bbox=box)
    return png(figure)


def embedding_plot(vectors: np.ndarray, names: Names) -> bytes:
    shown = _telling(names)
    figure, panel = _panel(f"TransE's vectors of the {len(shown):,} commonest entities, by t-SNE")
    if len(shown) > 2:
        places = TSNE(perplexity=min(30, len(shown) / 3), init="random", random_state=0).fit_transform(vectors[shown])
        panel.scatter(places[:, 0], places[:, 1], s=8, color="#9cc3e6")
        for place, name in zip(places, names.entities.take(shown[:NAMED_DOTS]).to_pylist(), strict=False):
            _label(panel, place, name, size=7)
    return png(figure)


def _telling(names: Names) -> np.ndarray:
    """Pronouns and the like would crowd out the rest."""
    return np.flatnonzero(pc.not_equal(without_stop_words(names.entities[: 2 * DOTS]), ""))[:DOTS]


def _label(panel: Axes, place: np.ndarray, text: str, **style: Any) -> None:
    panel.text(place[0], place[1], text[:LONGEST_LABEL], ha="center", va="center", parse_math=False, **style)


def _panel(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=INCHES, layout="constrained")
    panel = figure.subplots()
    panel.set_title(title)
    panel.set_axis_off()
    return figure, panel
