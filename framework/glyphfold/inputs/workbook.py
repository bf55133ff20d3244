"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from typing import IO, Any

import numpy as np

from glyphfold.errors import InputError, unknown_name
from glyphfold.inputs.framing import TOP_ROWS, find_header, framed
from glyphfold.inputs.options import Options, listed, option
from glyphfold.inputs.table import Table, to_cells
from glyphfold.inputs.words import fold
from glyphfold.memory import require_memory


def read_workbook(source: str, stream: IO[bytes], options: Options) -> Table:
    """The table on the sheet that `options.key` names, or on the only one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(stream)
        if options.key is None:
            names = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
        elif not (names := [name for name in book.sheet_names if fold(name) == fold(options.key)]):
            raise unknown_name("sheet", options.key, book.sheet_names)
        sheets = sorted(map(book.get_sheet_by_name, names), key=lambda sheet: -sheet.height * sheet.width)
    except CalamineError as error:
        raise InputError(f"{source} cannot be read as a workbook: {error}.") from None
    sheet = sheets[0]
    if rivals := [
        other.name for other in sheets[1:] if other.width > 1 and other.height >= min(10, sheet.height)
    ]:
        raise InputError(
            f"{source} has tables on several sheets: {listed([sheet.name, *rivals])}. Choose one with {option('key')}."
        )
    require_memory(64 * sheet.total_height * sheet.total_width, f"Reading {source}", "Save it as CSV.")
    rows = sheet.to_python(skip_empty_area=False)
    top = [[str(_cell(value)) for value in row] for row in rows[:TOP_ROWS]]
    header, start = find_header(source, top, options.header)
    if start >= len(rows):
        raise InputError(
            f"{source} has a header and no rows. If that row is data, use {option('header', 0)}."
        )
    columns = [_column(values) for values in zip(*rows[start:], strict=True)]
    above = [at + 1 for at in range(start) if at != header and "".join(top[at]).strip()]
    lines = np.arange(start, len(rows)) + 1
    return framed(source, None if header is None else top[header], columns, lines, above)


def _column(values: tuple[Any, ...]) -> Any:
    cells = [None if value == "" else value for value in values]
    if len(set(map(type, cells)) - {type(None), int}) > 1:
        cells = [None if value is None else str(_cell(value)) for value in cells]
    return to_cells(cells)


def _cell(value: Any) -> Any:
    """A workbook has no integers, but shows whole numbers as such."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
