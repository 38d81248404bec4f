"""Pictures of a graph and of its embedding, as PNG."""

from collections import Counter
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
from raysenti.reporting.plots import png
from raysenti.text.counts import merged_counts
from raysenti.text.stop_words import without_stop_words

INCHES = (13, 9)
CANDIDATES, EDGES, EDGES_A_NODE, EDGES_A_RELATION = 5000, 50, 5, 25
DOTS, LABELS_ACROSS, LABELS_DOWN = 1000, 18, 45
LONGEST_LABEL = 24


def graph_plot(triples: Iterable[pa.Table], names: Names) -> bytes:
    """The commonest triples between the commonest entities."""
    ends = names.entities.take(_telling(names))
    between = (table.filter(pc.field("subject").isin(ends) & pc.field("object").isin(ends)) for table in triples)
    counts = merged_counts((table.append_column("count", [np.ones(len(table), int)]) for table in between), PARTS)
    ranked = counts.sort_by([("count", "descending"), *((part, "ascending") for part in PARTS)])
    graph = _one_piece(ranked.select(PARTS)[:CANDIDATES].to_pylist())

    figure, panel = _panel("Common triples")
    places = nx.kamada_kawai_layout(graph.to_undirected())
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
        room, labelled = np.ptp(places, axis=0) / [LABELS_ACROSS, LABELS_DOWN], np.zeros((0, 2))
        for place, name in zip(places, names.entities.take(shown).to_pylist(), strict=True):
            if not (abs(labelled - place) < room).all(axis=1).any():
                labelled = np.vstack([labelled, place])
                _label(panel, place, name, size=8)
    return png(figure)


def _one_piece(triples: list[dict[str, str]]) -> nx.DiGraph:
    """Grown from the first, and kept sparse enough to read."""
    graph, relations = nx.DiGraph(), Counter[str]()
    for subject, relation, target in map(dict.values, triples):
        drawn = [end for end in (subject, target) if end in graph]
        has_room = relations[relation] < EDGES_A_RELATION and all(graph.degree(end) < EDGES_A_NODE for end in drawn)
        if has_room and subject != target and len(drawn) == bool(graph) and relations.total() < EDGES:
            graph.add_edge(subject, target, relation=relation)
            relations[relation] += 1
    return graph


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
