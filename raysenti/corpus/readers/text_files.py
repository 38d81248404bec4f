"""Plain text: a review on each line, or a review in each file as in aclImdb and `pos/` and `neg/` folders."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import pyarrow as pa

from raysenti.corpus.columns import FILE, LINE, ORIGIN, PROBLEM
from raysenti.corpus.files import File, read_whole
from raysenti.corpus.limits import LONGEST_LINE
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.readers.decoding import encoding_of, lines_of, text_of
from raysenti.corpus.readers.table_file import TableFile, tables_of
from raysenti.corpus.values import LABEL_WORDS, SPLIT_WORDS
from raysenti.errors import UserError
from raysenti.mapping import BATCH_ROWS

SCHEMA = pa.schema([(name, pa.large_string()) for name in ("id", "group", "split", "label", "rating", "text")])
UNLABELLED_FOLDER = "unsup"
_NUMBER_AND_STARS = re.compile(r"(\d+)_(\d+)")


def read_lines(file: File, options: ReadOptions) -> TableFile:
    schema, encoding = pa.schema({"text": pa.large_string()}), encoding_of(file.uri, options.encoding)

    def batches() -> Iterator[pa.Table]:
        lines = enumerate(lines_of(file.uri, encoding), 1)
        return tables_of(((number, [line.strip()], None) for number, line in lines if line.strip()), schema)

    return TableFile(schema, batches)


def has_tabs(file: File, options: ReadOptions) -> bool:
    """Whether it looks like a table without a header, whose labels must not be taken for part of the text."""
    lines = islice(lines_of(file.uri, encoding_of(file.uri, options.encoding)), 20)
    return all("\t" in line.strip() for line in lines if line.strip())


def in_class_folder(file: File) -> bool:
    folder = file.uri.split("/")[-2].lower()
    return folder in LABEL_WORDS or folder == UNLABELLED_FOLDER


def lists_films(file: File) -> bool:
    return file.suffix == ".txt" and file.stem in ("urls_pos", "urls_neg", "urls_unsup")


def read_text_files(files: Sequence[File], options: ReadOptions) -> Iterator[pa.Table]:
    films = cache(_films)
    has_splits = len({SPLIT_WORDS.get(_folders(file)[0].lower()) for file in files} - {None}) > 1

    def review(file: File) -> dict[str, object]:
        split, label = _folders(file)
        row: dict[str, object] = {"id": file.name, FILE: file.name, LINE: 1}
        if in_class_folder(file):
            row |= {"id": f"{split}/{label}/{file.stem}", "label": label}
        if has_splits and split.lower() in SPLIT_WORDS:
            row["split"] = split
        # Only aclImdb's list of addresses shows that "12_9.txt" is the 13th review, with 9 stars.
        listed = films(f"{file.uri.rsplit('/', 2)[0]}/urls_{label}.txt")
        if (name := _NUMBER_AND_STARS.fullmatch(file.stem)) and int(name[1]) < len(listed):
            row |= {"group": listed[int(name[1])], "rating": f"{name[2]}/10" if int(name[2]) else None}
        try:
            data = read_whole(file.uri, LONGEST_LINE, "a review")
            return row | {"text": text_of(data, options.encoding)}
        except (OSError, UserError) as error:
            return row | {PROBLEM: str(error)}

    for start in range(0, len(files), BATCH_ROWS):
        rows = [review(file) for file in files[start : start + BATCH_ROWS]]
        yield pa.Table.from_pylist(rows, pa.schema([*SCHEMA, *ORIGIN]))


def _folders(file: File) -> tuple[str, str]:
    *_, above, folder, _ = f"/{file.uri}".split("/")
    return above, folder


def _films(uri: str) -> list[str | None]:
    try:
        return [found[0] if (found := re.search(r"tt\d+", line)) else None for line in lines_of(uri, "utf-8")]
    except OSError:
        return []
