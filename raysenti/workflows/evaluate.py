"""Score a model on labelled reviews that it has not seen."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.audit import audit, skipped_rows
from raysenti.corpus.files import Sources
from raysenti.corpus.findings import source_findings
from raysenti.corpus.options import LabelOptions
from raysenti.corpus.schemas import side_by_side
from raysenti.errors import UserError, validated
from raysenti.location import PathLike
from raysenti.mapping import rebatched
from raysenti.progress import counted, say
from raysenti.runs.run import SEEN_FILE, Run
from raysenti.runs.scores import scores
from raysenti.storage import Json
from raysenti.workflows.loading import run_folder
from raysenti.workflows.placement import Placement, placed
from raysenti.workflows.predict import scoring_mapper
from raysenti.workflows.prepare import Data, read_and_label

COLUMNS = ["text", "summary", "group", "label", "split", "fingerprint"]
BYTES_A_ROW = 1300


def evaluate(
    model: PathLike,
    data: Sources,
    *,
    exact: bool = False,
    ray: bool | None = None,
    address: str | None = None,
    **options: Any,
) -> Json:
    """Score the test split, or every labelled row where there is none. The options are those of `LabelOptions`."""
    chosen = validated(LabelOptions, options)
    found, folder = Data.find(data, chosen), run_folder(model)
    run, seen = Run.load(folder, exact), np.load(folder / SEEN_FILE)
    with placed(ray, address) as placement:
        batches, report = _labelled(found, chosen, placement)
        has_test = "test" in report["splits"]
        if has_test:  # a source without a split, given beside one with, is scored whole
            held_out = (pc.field("split") == "test") | pc.field("split").is_null()
            batches = (batch.filter(held_out) for batch in batches)
        left_out: Counter[str] = Counter()
        unseen = rebatched(_scorable(batches, run.labels, seen, left_out))
        scored = scored_rows(run, unseen, report["splits"].get("test", report["rows"]), placement)

    if not scored:
        reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in (+left_out).items())
        raise UserError(f"No row is left to score ({reasons}). Evaluate on reviews that the model has not seen.")
    rows = pa.concat_tables(scored)
    probabilities, is_asked = answers_in(rows, run)
    return {
        "model": run.name,
        "scored": "the test split" if has_test else "every labelled row",
        **scores(probabilities, rows, run.labels, is_asked),
        "left_out": {"trained_on": 0} | ({} if found.corpus else report["skipped"]) | dict(+left_out),
    }


def scored_rows(run: Run, batches: Iterable[pa.Table], about: int, placement: Placement) -> list[pa.Table]:
    mapper = scoring_mapper(run, about * BYTES_A_ROW, False, placement)
    return list(counted(mapper(partial(_scored, run=run), batches), "Scoring"))


def answers_in(scored: pa.Table, run: Run) -> tuple[np.ndarray, np.ndarray | None]:
    """The probabilities and, for a cascade, where the encoder was asked."""
    probabilities = np.column_stack([scored[f"p_{label}"] for label in run.labels])
    return probabilities, np.array(scored["is_asked"]) if run.front else None


def _labelled(found: Data, options: LabelOptions, placement: Placement) -> tuple[Iterable[pa.Table], Json]:
    if found.corpus:
        return found.corpus.batches(COLUMNS), found.corpus.audit
    pile, spool, ledger = read_and_label(found.files, options, placement, dated=False)
    report = audit(ledger, pile, skipped_rows(ledger, pile))
    for line in source_findings(report):
        say(line)
    return (batch.select(COLUMNS) for batch in spool.kept_rows(ledger)), report


def _scorable(
    batches: Iterable[pa.Table], labels: list[str], seen: np.ndarray, left_out: Counter[str]
) -> Iterator[pa.Table]:
    for batch in batches:
        prints = batch["fingerprint"].to_numpy()
        is_seen = seen[np.searchsorted(seen, prints).clip(max=len(seen) - 1)] == prints
        is_known = np.array(pc.is_in(batch["label"], pa.array(labels, pa.large_string())), bool)
        left_out.update(batch["label"].filter(~is_known).to_pylist())
        left_out["trained_on"] += int((is_seen & is_known).sum())
        yield batch.filter(is_known & ~is_seen)


def _scored(batch: pa.Table, run: Run) -> pa.Table:
    scored = side_by_side(batch.select(["group", "label"]), run.answers(run.probabilities(batch)))
    if not run.front:
        return scored
    return scored.append_column(
        "is_asked", [run.front.gate.is_unsure(run.front.quick(run.model.input_of(batch)["text"]))]
    )
