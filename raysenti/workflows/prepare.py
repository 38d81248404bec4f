"""Read, label, remove duplicates, split."""

from contextlib import suppress
from typing import Any

from raysenti.corpus.files import Sources, identity
from raysenti.corpus.options import CorpusOptions
from raysenti.corpus.store import CORPUS, Corpus
from raysenti.errors import UserError, validated
from raysenti.location import Location, PathLike
from raysenti.progress import say
from raysenti.storage import Json
from raysenti.workflows.data import input_files, write_corpus
from raysenti.workflows.placement import placed
from raysenti.workspace import workspace


def prepare(
    sources: Sources,
    out: PathLike,
    *,
    overwrite: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Make a corpus at `out`, and return its audit. The options are those of `CorpusOptions`."""
    out, chosen = Location.of(out), validated(CorpusOptions, options)
    files = input_files(sources, out)
    request = {"input": identity(files), **chosen.model_dump(mode="json")}
    if CORPUS.is_done(out, request, overwrite):
        say(f"{out} is already prepared from this input.")
        report = CORPUS.finished_manifest(out)["audit"]
    else:
        earlier = _earlier_splits(out, request)
        with workspace(out) as work, CORPUS.publishing(out, work) as folder, placed(ray, address) as placement:
            report = write_corpus(files, chosen, placement, folder, earlier, dated=True)
            CORPUS.seal(folder, request, {"audit": report})
    return {"corpus": str(out), **report}


def _earlier_splits(out: Location, request: Json) -> dict[int, int]:
    """A corpus that is made again from more input keeps its films where they were."""
    with suppress(UserError):
        corpus = Corpus.open(CORPUS.local(out))
        before = corpus.manifest["request"]
        same_draw = all(before.get(name) == request[name] for name in ("seed", "split", "fractions"))
        if same_draw and corpus.audit["split_method"].startswith("by film"):
            return corpus.splits_of_films()
    return {}
