"""Read, label, remove duplicates, split."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from raysenti.corpus.audit import audit, skipped_rows
from raysenti.corpus.files import File, Sources, find_files, identity, listed
from raysenti.corpus.findings import findings
from raysenti.corpus.ledger import Ledger, deduplicate_and_split, open_ledger, require_like_classes
from raysenti.corpus.options import CorpusOptions, LabelOptions, ReadOptions
from raysenti.corpus.sources import Pile, sort_files
from raysenti.corpus.spool import Spool, read_pile
from raysenti.corpus.store import CORPUS, SKIPPED_FILE, Corpus, write_part
from raysenti.errors import UserError, validated
from raysenti.location import Location, PathLike
from raysenti.mapping import map_here, rebatched
from raysenti.progress import say
from raysenti.runs.writers import write_csv
from raysenti.storage import Json
from raysenti.workflows.placement import Placement, has_many_pages, placed, within_reach
from raysenti.workspace import workspace

ROWS_A_PART = 16_384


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
    files = find_files(sources, out)
    request = {"input": identity(files), **chosen.model_dump(mode="json")}
    if CORPUS.is_done(out, request, overwrite):
        say(f"{out} is already prepared from this input.")
        report = CORPUS.finished_manifest(out)["audit"]
    else:
        earlier = _earlier_splits(out, request)
        with workspace(out) as work, CORPUS.publishing(out, work) as folder, placed(ray, address) as placement:
            report = _write_corpus(files, chosen, placement, folder, earlier, dated=True)
            CORPUS.seal(folder, request, {"audit": report})
    return {"corpus": str(out), **report}


@dataclass(frozen=True)
class Data:
    """What a command was given as DATA: a prepared corpus, or files to prepare on the way."""

    corpus: Corpus | None
    files: Sequence[File] = ()

    @classmethod
    def find(cls, data: Sources, options: LabelOptions, but: Location | None = None) -> "Data":
        """A corpus that is to be labelled or split in another way counts as files."""
        names = listed(data)
        changes = options.model_dump(mode="json", exclude_unset=True, exclude={"seed"})
        if len(names) == 1 and CORPUS.is_at(names[0]):
            corpus = Corpus.open(CORPUS.local(Location.of(names[0])))
            if all(corpus.manifest["request"].get(name) == value for name, value in changes.items()):
                return cls(corpus)
        return cls(None, find_files(names, but))

    @property
    def identity(self) -> str:
        if self.corpus is None:
            return identity(self.files)
        return hashlib.sha256(json.dumps(self.corpus.manifest["files"]).encode()).hexdigest()[:16]

    def prepared(self, options: CorpusOptions, placement: Placement) -> Corpus:
        if self.corpus:
            return self.corpus
        folder = placement.scratch / "corpus"
        folder.mkdir()
        report = _write_corpus(self.files, options, placement, folder, {}, dated=options.split == "time")
        for line in findings(report):
            say(line)
        CORPUS.seal(folder, {}, {"audit": report})
        return Corpus.open(folder)


def read(
    files: Sequence[File], options: ReadOptions, placement: Placement, mask_scores: bool = False
) -> tuple[Pile, Spool]:
    pile = sort_files(files, options, placement.scratch)
    mapper = placement.mapper(has_many_pages(pile))
    return pile, read_pile(within_reach(pile, placement), mapper, placement.scratch, mask_scores)


def read_and_label(
    files: Sequence[File], options: LabelOptions, placement: Placement, dated: bool
) -> tuple[Pile, Spool, Ledger]:
    pile, spool = read(files, options, placement, options.mask_scores)
    return pile, spool, open_ledger(pile.sources, spool.keys, options, dated)


def _write_corpus(
    files: Sequence[File],
    options: CorpusOptions,
    placement: Placement,
    folder: Path,
    earlier: dict[int, int],
    dated: bool,
) -> Json:
    pile, spool, ledger = read_and_label(files, options, placement, dated)
    if options.classes is None:
        require_like_classes(ledger)
    deduplicate_and_split(ledger, options, earlier)
    skipped = skipped_rows(ledger, pile)
    report = audit(ledger, pile, skipped)

    def write(numbered: tuple[int, pa.Table]) -> None:
        write_part(folder, *numbered)

    list(map_here(write, enumerate(rebatched(spool.kept_rows(ledger), ROWS_A_PART))))
    write_csv([skipped], skipped.schema, folder / SKIPPED_FILE)
    spool.file.unlink()
    return report


def _earlier_splits(out: Location, request: Json) -> dict[int, int]:
    """A corpus that is made again from more input keeps its films where they were."""
    with suppress(UserError):
        corpus = Corpus.open(CORPUS.local(out))
        before = corpus.manifest["request"]
        same_draw = all(before.get(name) == request[name] for name in ("seed", "split", "fractions"))
        if same_draw and corpus.audit["split_method"].startswith("by film"):
            return corpus.splits_of_films()
    return {}
