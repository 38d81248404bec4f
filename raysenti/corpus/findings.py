"""An audit in sentences."""

from collections.abc import Iterator
from typing import Any

from raysenti.progress import tallied

FILES_SHOWN = 3


def columns_taken(columns: dict[str, str]) -> str:
    return ", ".join(f"{role} from {name!r}" for role, name in columns.items())


def source_findings(audit: dict[str, Any]) -> Iterator[str]:
    for source in audit["sources"]:
        columns = columns_taken(source["columns"])
        scale = f"; stars out of {source['scale']}" if source["scale"] else ""
        numbers = "".join(f", {number} as {label}" for number, label in source["label_numbers"].items())
        yield f"{source['name']}: {columns}; labelled by {source['labelled_by']}{numbers}{scale}"
    for row in audit["unreadable"][:FILES_SHOWN]:
        line = f", line {row['line']}" if row["line"] else ""
        yield f"Unreadable: {row['file']}{line}: {row['detail']}"
    for name, reason in list(audit["ignored"].items())[:FILES_SHOWN]:
        yield f"Passed over {name}: {reason}"
    if audit["ignored_files"] > FILES_SHOWN:
        yield f"In all, {audit['ignored_files']:,} files hold no reviews and were passed over"


def findings(audit: dict[str, Any]) -> Iterator[str]:
    yield from source_findings(audit)
    skipped = f", skipped {tallied(audit['skipped'])}" if audit["skipped"] else ""
    yield f"Read {audit['read']:,} reviews, kept {audit['rows']:,}{skipped}"
    yield "Labels: " + ", ".join(f"{n:,} {label} ({n / audit['rows']:.0%})" for label, n in audit["labels"].items())
    yield f"Split {audit['split_method']}: {tallied(audit['splits'])}"
    if any(audit["films"].values()):
        films = ", ".join(f"{count:,} {split}" for split, count in audit["films"].items())  # a zero is worth seeing
        shared = audit["films_in_several_splits"]
        yield f"Films: {films}" + (f"; {shared:,} in more than one split" if shared else "")
    yield "Words a review: median {median:,}, 95% under {p95:,}, longest {max:,}".format(**audit["words"])
    yield f"{audit['states_score']:.1%} of the texts state a score such as 8/10, which --mask-scores hides"
