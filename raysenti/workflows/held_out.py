"""The labelled reviews on which a model can fairly be scored."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.audit import audit, skipped_rows
from raysenti.corpus.findings import source_findings
from raysenti.corpus.options import LabelOptions
from raysenti.errors import UserError
from raysenti.mapping import rebatched
from raysenti.progress import say, tallied
from raysenti.runs.marking import KEYS, TEXTS
from raysenti.runs.run import Run
from raysenti.storage import Json
from raysenti.workflows.data import Data, read_and_label
from raysenti.workflows.placement import Placement
from raysenti.workflows.scoring import scored_rows

COLUMNS = [*KEYS, *TEXTS, "split"]


class HeldOut:
    """The labelled rows that are fair to score: of these classes, not `seen`, and in test where there is a split."""

    def __init__(
        self,
        data: Data,
        options: LabelOptions,
        labels: list[str],
        seen: np.ndarray,
        placement: Placement,
        distinct: bool = False,
    ) -> None:
        self.labels, self.seen, self.placement = labels, seen, placement
        self._read, audit = _labelled(data, options, placement)
        self.has_test, self.about = "test" in audit["splits"], audit["splits"].get("test", audit["rows"])
        self.description = "the test split" if self.has_test else "every labelled row"
        self._skipped = {} if data.corpus else audit["skipped"]
        self._unfair: Counter[str] = Counter()
        self._drops_copies = distinct and not self.has_test

    @property
    def left_out(self) -> dict[str, int]:
        return {"trained_on": 0} | self._skipped | dict(+self._unfair)

    def scored(self, run: Run) -> pa.Table:
        if scored := scored_rows(run, self.batches(), self.about, self.placement):
            return pa.concat_tables(scored)
        raise UserError(f"No row is left to score ({tallied(self.left_out)}). Give reviews that were not trained on.")

    def batches(self) -> Iterator[pa.Table]:
        self._unfair.clear()
        fair = map(self._fair, self._read())
        return rebatched(self._once_each(fair) if self._drops_copies else fair)

    def _once_each(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        met: set[int] = set()
        for batch in batches:
            firsts = {key: row for row, key in reversed(list(enumerate(batch["fingerprint"].to_pylist())))}
            fresh = sorted(firsts[key] for key in firsts.keys() - met)
            met.update(firsts)
            self._unfair["duplicate"] += len(batch) - len(fresh)
            yield batch.take(np.array(fresh, int))

    def _fair(self, batch: pa.Table) -> pa.Table:
        if self.has_test:  # a source without a split, given beside one with, is scored whole
            batch = batch.filter((pc.field("split") == "test") | pc.field("split").is_null())
        prints = batch["fingerprint"].to_numpy()
        is_seen = self.seen[np.searchsorted(self.seen, prints).clip(max=len(self.seen) - 1)] == prints
        is_known = np.array(pc.is_in(batch["label"], pa.array(self.labels, pa.large_string())), bool)
        self._unfair.update(batch["label"].filter(~is_known).to_pylist())
        self._unfair["trained_on"] += int((is_seen & is_known).sum())
        return batch.filter(is_known & ~is_seen)


def _labelled(
    found: Data, options: LabelOptions, placement: Placement
) -> tuple[Callable[[], Iterable[pa.Table]], Json]:
    if found.corpus:
        return partial(found.corpus.batches, COLUMNS), found.corpus.audit
    pile, spool, ledger = read_and_label(found.files, options, placement, dated=False)
    report = audit(ledger, pile, skipped_rows(ledger, pile))
    for line in source_findings(report):
        say(line)
    return lambda: (batch.select(COLUMNS) for batch in spool.kept_rows(ledger)), report
