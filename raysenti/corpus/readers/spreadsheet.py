"""Excel workbooks. Every sheet that holds reviews is read."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from raysenti.corpus.columns import NoTextColumn
from raysenti.corpus.files import File, read_whole
from raysenti.corpus.limits import LARGEST_DOCUMENT, require_unpackable
from raysenti.corpus.options import ReadOptions
from raysenti.corpus.readers.table_file import Row, TableFile, find_header, grid_file
from raysenti.errors import UserError
from raysenti.progress import say


def read_spreadsheet(file: File, options: ReadOptions) -> TableFile:
    sheets, errors = [], {}
    for name, rows in _sheets(file).items():
        try:
            sheets.append((name, grid_file(rows.__iter__, find_header(rows, options))))
        except UserError as error:
            errors[name] = error
    if not sheets:
        raise next(iter(errors.values()))
    for name in (name for name, error in errors.items() if isinstance(error, NoTextColumn)):
        say(f"Passed over the sheet {name!r} of {file.name}: {errors[name]}")
    first_name, first = sheets[0]
    for name, sheet in sheets:
        if sheet.schema != first.schema:
            raise UserError(
                f"The sheets {first_name!r} and {name!r} both hold reviews, in different columns. "
                "Save each as a file of its own."
            )
    return TableFile(first.schema, lambda: (batch for _, sheet in sheets for batch in sheet.batches()))


def _sheets(file: File) -> dict[str, list[Row]]:
    data = io.BytesIO(read_whole(file.uri, LARGEST_DOCUMENT, "a workbook"))
    try:
        members = zipfile.ZipFile(data).infolist()
        require_unpackable(file.size, sum(member.file_size for member in members), len(members))
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        return {name: list(_rows(book.get_sheet_by_name(name, load_merged_cells=False))) for name in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"It is not a readable workbook ({error}). Save it again, without a password.") from None


def _rows(sheet: Any) -> Iterator[Row]:
    margin = sheet.start[1] if sheet.start else 0
    for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
        texts = [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in cells[margin:]]
        yield line, texts if any(texts) else []
