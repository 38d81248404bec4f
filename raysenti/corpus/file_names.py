"""What the names of like files say: which film each is about, or which split it holds."""

import re
from collections.abc import Sequence

from raysenti.corpus.files import File
from raysenti.corpus.values import LABEL_WORDS, SPLIT_WORDS

_FILM_ID = re.compile(r"tt\d{7,}|B0[0-9A-Z]{8}")
_SHARD = re.compile(r"(?i)(part|shard|chunk|batch|page|data|file|export|reviews?)[-_ .]?\(?\d")
_MONTH = re.compile(
    r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|tember|ober|ember)?\b"
)


def are_films(files: Sequence[File]) -> bool:
    """True of a file for each film. Not of numbered shards, nor of files named for a month, split or label."""
    stems = [file.stem for file in files]
    if len(stems) < 2 or splits_by_name(files) or all(stem.lower() in LABEL_WORDS for stem in stems):
        return False
    if all(_FILM_ID.search(stem) for stem in stems):
        return True
    patterns = {re.sub(r"[\d\W_]+", "", _MONTH.sub("", stem.replace("_", " "))) for stem in stems}
    return len(patterns) > max(1, len(stems) // 2) and not all(_SHARD.match(stem) for stem in stems)


def splits_by_name(files: Sequence[File]) -> dict[str, str]:
    """For train.csv beside test.csv, or train/ beside test/, the split of each file."""
    splits = {}
    for file in files:
        words = [*re.split(r"[\W_\d]+", file.stem.lower()), file.uri.split("/")[-2].lower()]
        if not (word := next((word for word in words if word in SPLIT_WORDS), None)):
            return {}
        splits[file.uri] = word
    return splits if len({SPLIT_WORDS[word] for word in splits.values()}) > 1 else {}
