"""What the paths of files say: which film each is about, which split it holds, or a partition's value."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from raysenti.corpus.files import File
from raysenti.corpus.values import LABEL_WORDS, SPLIT_WORDS

_FILM_ID = re.compile(r"tt\d{7,}|B0[0-9A-Z]{8}")
_SHARD = re.compile(
    r"(?i)^(part|shard|chunk|batch|page|data|file|export|reviews?)[-_ .]?\(?\d|\d-of-\d|[0-9a-f]{8}-?[0-9a-f]{4}"
)
_MONTH = re.compile(
    r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|tember|ober|ember)?\b"
)
_PARTITION = re.compile(r"(?:^|/)(\w+)=([^/]*)(?=/)")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def are_films(files: Sequence[File]) -> bool:
    """True of a file for each film. Not of numbered shards, nor of files named for a month, split or label."""
    stems = [file.stem for file in files]
    if len(stems) > 1 and all(_FILM_ID.search(stem) for stem in stems):
        return True
    others = sum(bool(_SHARD.search(stem) or _split_in(stem) or stem.lower() in LABEL_WORDS) for stem in stems)
    patterns = {re.sub(r"[\d\W_]+", "", _MONTH.sub("", stem.replace("_", " "))) for stem in stems}
    return len(patterns) > max(1, len(stems) // 2) and others * 2 <= len(stems)


def splits_by_name(files: Sequence[File]) -> dict[str, str]:
    """For train/ beside test/, or train.csv beside test.csv, the split of each such file."""
    by_folder = {file.uri: name for file in files if (name := file.uri.split("/")[-2].lower()) in SPLIT_WORDS}
    by_stem = {file.uri: word for file in files if (word := _split_in(file.stem))}
    if len(by_stem) * 2 <= len(files):  # a few among many are titles, such as "Training Day"
        by_stem = {file.uri: file.stem for file in files if file.stem.lower() in SPLIT_WORDS}
    for splits in (by_folder, by_stem):
        if len({SPLIT_WORDS[word.lower()] for word in splits.values()}) > 1:
            return splits
    return {}


def partition_values(file: File) -> dict[str, str | None]:
    """Spark and Arrow move a column's value out of the files, into a folder named `column=value`."""
    found = _PARTITION.findall(file.name)
    return {name: None if value == _NO_PARTITION else unquote(value) for name, value in found}


def _split_in(stem: str) -> str | None:
    return next((word for word in re.split(r"[\W_\d]+", stem.lower()) if word in SPLIT_WORDS), None)
