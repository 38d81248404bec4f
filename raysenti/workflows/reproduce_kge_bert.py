"""Hussain and Ihsan's four models on two splits, what holds `kge-bert` back, and whether a graph helps at all."""

from functools import cache, partial
from typing import Any

from raysenti.corpus.files import Sources
from raysenti.graph.store import EMBEDDING_PICTURE, GRAPH_PICTURE
from raysenti.location import Location, PathLike
from raysenti.models.bert import Bert
from raysenti.models.with_graph import KgeBert
from raysenti.reporting import kge_paper
from raysenti.runs.run import RUN
from raysenti.runs.scores import lead_on_test
from raysenti.storage import Json
from raysenti.workflows.build_graph import build_graph
from raysenti.workflows.loading import run_folder
from raysenti.workflows.placement import placed
from raysenti.workflows.prepare import prepare
from raysenti.workflows.results_page import as_flags, own_page, write_beside
from raysenti.workflows.train import train
from raysenti.workflows.workers import require_trainable
from raysenti.workspace import workspace

FOR_TABLES = {"encoder": "sentence-transformers/paraphrase-MiniLM-L3-v2", "epochs": 1}
"""The largest with which `bert` takes about 20 minutes on two cores."""
FOR_ABLATIONS = {"encoder": "google/bert_uncased_L-2_H-128_A-2", "epochs": 1}
EVERY_REVIEW: Json = {"classes": 2, "keep_duplicates": True}
SPLITS: dict[str, Json] = {"random": {"split": "random", "fractions": (0.72, 0.08, 0.2)}, "own": {}}
OPINIONS, UNCLEANED, NO_TRANSE = {"extractor": "opinions"}, {"cleaning": "default"}, {"vectors": "none"}
ABLATIONS: dict[str, tuple[str, Json]] = {
    "Triples only, as in the paper": ("kge-bert", {}),
    "Without TransE": ("kge-bert", NO_TRANSE),
    "TransE of a shuffled graph": ("kge-bert", {"shuffled": True}),
    "Only a review's first triple": ("kge-bert", {"most_triples": 1}),
    "Cleaned after parsing": ("kge-bert", {"cleaning": "after-parsing"}),
    "Not cleaned": ("kge-bert", UNCLEANED),
    "With opinions": ("kge-bert", OPINIONS),
    "With opinions, cleaned after parsing": ("kge-bert", OPINIONS | {"cleaning": "after-parsing"}),
    "With opinions, not cleaned": ("kge-bert", OPINIONS | UNCLEANED),
    "With opinions, not cleaned, without TransE": ("kge-bert", OPINIONS | UNCLEANED | NO_TRANSE),
    "Text only": ("bert", {}),
    "Text only, not cleaned": ("bert", UNCLEANED),
}


def reproduce_kge_bert(
    data: Sources,
    out: PathLike,
    *,
    results: PathLike | None = None,
    full_size: bool = False,
    settings: dict[str, Any] | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Keep the runs in `out`, where a second call finds them, and write the page and its pictures to `results`."""
    folder = Location.of(out)
    large, small = (({} if full_size else size) | (settings or {}) for size in (FOR_TABLES, FOR_ABLATIONS))
    page = own_page(folder, results, kge_paper.PAGE, kge_paper.TITLE)
    shared: Json = {"overwrite": overwrite, "ray": ray, "seed": options.get("seed", 0)}

    @cache
    def graph(split: str, extractor: str, cleaning: str, shuffled: bool) -> Json:
        place = folder / f"{split}-graph-{extractor}-{cleaning}{'-shuffled' * shuffled}"
        how = {"extractor": extractor, "cleaning": cleaning, "shuffled": shuffled}
        return how | build_graph(folder / split, place, settings=how, **shared)

    @cache
    def trained(split: str, model: str, recipe: str, is_large: bool, shuffled: bool = False, **changes: Any) -> Json:
        parts = [split, model, recipe, *["large"] * is_large, *changes.values(), *["shuffled"] * shuffled]
        place, chosen, built = folder / "-".join(map(str, parts)), (large if is_large else small) | changes, None
        if model == "bert":
            chosen["int8"] = False
        if model.startswith("kg"):
            config = KgeBert.from_recipe(recipe, changes)
            built = graph(split, config.extractor, config.cleaning, shuffled)
            chosen["graph"] = built["graph"]
        report = train(folder / split, place, model, recipe=recipe, settings=chosen, workers=workers, **shared)
        return report | {"settings": RUN.finished_manifest(place)["settings"], "graph": built}

    def beside(run: Json, other: Json) -> Json:
        return run | {"lead": lead_on_test(run_folder(run["run"]), run_folder(other["run"]))}

    with workspace(page), placed(ray, address) as placement:
        require_trainable(Bert.from_recipe("paper", large), workers, placement)
        placement.use_ray(gains=False)  # if it is asked for, one Ray serves every step below
        for split, how in SPLITS.items():
            prepare(data, folder / split, **options | shared | EVERY_REVIEW | how)
        papers = {
            split: {model: trained(split, model, "paper", is_large=large != small) for model in kge_paper.THEIRS}
            for split in SPLITS
        }
        ablated = partial(trained, "own", is_large=False)
        ablations = {
            name: beside(ablated(model, "paper", **changes), ablated("kge-bert", "paper"))
            for name, (model, changes) in ABLATIONS.items()
        }
        alone = ablated("bert", "default")
        ours = {"bert": alone, "kg-fusion": beside(ablated("kg-fusion", "default"), alone)}

    report = {**papers, "ablations": ablations, "default": ours, "out": str(folder), "page": str(page)}
    drawn = Location.of(ours["kg-fusion"]["graph"]["graph"])
    pictures = {f"kge-{name}": (drawn / name).read() for name in (GRAPH_PICTURE, EMBEDDING_PICTURE)}
    flags = as_flags(options | {"full_size": full_size, "settings": settings, "workers": workers})
    write_beside(page, pictures | {page.name: kge_paper.text(report, flags, list(pictures)).encode()})
    return report
