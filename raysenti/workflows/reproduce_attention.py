"""Li and Kwong's five rows, our default recipes, their search, and a paired test of attention."""

from typing import Any

from raysenti.corpus.files import Sources
from raysenti.corpus.options import CorpusOptions
from raysenti.errors import validated
from raysenti.location import Location, PathLike
from raysenti.reporting import attention_paper
from raysenti.runs.scores import lead_on_test
from raysenti.storage import Json
from raysenti.workflows.budget import seconds_in
from raysenti.workflows.loading import run_folder
from raysenti.workflows.placement import placed
from raysenti.workflows.results_page import as_flags, own_page, write_beside
from raysenti.workflows.train import train
from raysenti.workflows.tune import tune
from raysenti.workspace import workspace


def reproduce_attention(
    data: Sources,
    out: PathLike,
    *,
    results: PathLike | None = None,
    workers: int | None = None,
    sweep_budget: str | float = "5m",
    overwrite: bool = False,
    ray: bool | None = True,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Keep the runs in `out`, where a second call finds them, and write the page and its plots to `results`."""
    out = Location.of(out)
    shared: Json = options | {"overwrite": overwrite}
    page = own_page(out, results, attention_paper.PAGE, attention_paper.TITLE)
    seconds, seed = seconds_in(sweep_budget), validated(CorpusOptions, options).seed

    def trained(name: str, recipe: str) -> Json:
        model, _, units = name.partition("-")
        settings = {"attention_units": units} if units else {}
        place = out / f"{recipe}-{name}"
        return train(data, place, model, recipe=recipe, settings=settings, workers=workers, ray=ray, **shared)

    with workspace(page), placed(ray, address, dashboard=True) as placement:
        placement.use_ray(gains=True)  # one Ray for every step below
        runs = {
            recipe: {name: trained(name, recipe) for name in names}
            for recipe, names in (("paper", attention_paper.THEIRS), ("default", attention_paper.OURS))
        }
        sweep = tune(data, out / f"sweep-{seconds:g}s", "lstm", recipe="paper", budget=sweep_budget, **shared)

    leads = [
        {"model": name, "recipe": recipe, **lead_on_test(run_folder(run["run"]), run_folder(group["lstm"]["run"]))}
        for recipe, group in runs.items()
        for name, run in group.items()
        if name.startswith("attention")
    ]
    report = {**runs, "sweep": sweep, "leads": leads, "seed": seed, "out": str(out), "page": str(page)}
    flags = as_flags(options | {"workers": workers, "sweep_budget": sweep_budget})
    write_beside(page, attention_paper.files(report, flags))
    return report
