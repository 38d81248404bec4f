"""From what a command was given to reviews: found, read, labelled, and written as a corpus."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from raysenti.corpus.audit import audit, skipped_rows
from raysenti.corpus.files import File, Sources, find_files, identity, listed
from raysenti.corpus.findings import findings
from raysenti.corpus.ledger import Ledger, deduplicate_and_split, open_ledger, require_like_classes
from raysenti.corpus.options import CorpusOptions, LabelOptions, ReadOptions
from raysenti.corpus.sources import Pile, sort_files
from raysenti.corpus.spool import Spool, read_pile
from raysenti.corpus.store import CORPUS, SKIPPED_FILE, Corpus, write_part
from raysenti.location import Location
from raysenti.mapping import map_here, rebatched
from raysenti.progress import say
from raysenti.runs.writers import write_csv
from raysenti.storage import Json
from raysenti.workflows.output_file import without_outputs
from raysenti.workflows.placement import Placement, has_many_pages, within_reach

ROWS_A_PART = 16_384


def input_files(sources: Sources, *outputs: Location | None) -> list[File]:
    """Pages and tables that raysenti wrote beside the reviews are read only if they are named, or all there is."""
    files = find_files(sources, *outputs)
    return without_outputs(files) or files


@dataclass(frozen=True)
class Data:
    """What a command was given as DATA: a prepared corpus, or files to prepare on the way."""

    corpus: Corpus | None
    files: Sequence[File] = ()

    @classmethod
    def find(cls, data: Sources, options: LabelOptions, but: Location | None = None) -> Data:
        """A corpus that is to be labelled or split in another way counts as files."""
        names = listed(data)
        changes = options.model_dump(mode="json", exclude_unset=True, exclude={"seed"})
        if len(names) == 1 and CORPUS.is_at(names[0]):
            corpus = Corpus.open(CORPUS.local(Location.of(names[0])))
            if all(corpus.manifest["request"].get(name) == value for name, value in changes.items()):
                return cls(corpus)
        return cls(None, input_files(names, but))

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
        report = write_corpus(self.files, options, placement, folder, {}, dated=options.split == "time")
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


def write_corpus(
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
