"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.errors import InputError, listed, unknown_name
from glyphfold.inputs.cells import Cells, to_cells
from glyphfold.inputs.formats.file import File
from glyphfold.inputs.formats.header import TOP_ROWS, find_header, only_a_header
from glyphfold.inputs.formats.trimming import trimmed
from glyphfold.inputs.messages import option
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import fold
from glyphfold.runtime.memory import require_memory


def read_workbook(file: File, merges: bool = True) -> Table:
    """The table on the sheet that `options.key` names, or on the only one that holds a table.

    `merges` says that calamine can tell which cells are merged, as it can in all but OpenDocument.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    source, options = file.name, file.options
    try:
        book = CalamineWorkbook.from_filelike(file.rewound())
        if options.key is None:
            names = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
        elif not (names := [name for name in book.sheet_names if fold(name) == fold(options.key)]):
            raise unknown_name("sheet", options.key, book.sheet_names)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    except CalamineError as error:
        raise InputError(f"{source} cannot be read as a workbook: {error}.") from None
    sheet, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    if rivals := [
        other.name for other in others if other.width > 1 and other.height >= min(10, sheet.height)
    ]:
        raise InputError(
            f"{source} has tables on several sheets: {listed([sheet.name, *rivals])}. Choose one with "
            f"{option('key')}."
        )
    require_memory(64 * sheet.total_height * sheet.total_width, f"Reading {source}", "Save it as CSV.")
    rows = sheet.to_python(skip_empty_area=False)
    top = [list(map(_text, row)) for row in rows[:TOP_ROWS]]
    header, start = find_header(source, top, options.header)
    if start >= len(rows):
        raise only_a_header(source)
    for (first, left), (last, right) in sheet.merged_cell_ranges if merges else ():
        if left == right < len(rows[0]) and first >= start:  # a class typed once, beside all its rows
            for row in rows[first + 1 : last + 1]:
                row[left] = rows[first][left]
    columns = [_column(values) for values in zip(*rows[start:], strict=True)]
    above = [at + 1 for at in range(start) if at != header and "".join(top[at]).strip()]
    lines = np.arange(start, len(rows)) + 1
    table = trimmed(source, None if header is None else top[header], columns, lines, above)
    return replace(table, key_used=True)


def _column(values: tuple[Any, ...]) -> Cells:
    cells = [None if value == "" else value for value in values]
    if len(set(map(type, cells)) - {type(None), int}) > 1:
        cells = [None if value is None else _text(value) for value in cells]
    return to_cells(cells)


def _text(value: Any) -> str:
    """A cell as it is shown. A fraction never has three decimals, which could be read as thousands."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else re.sub(r"\.\d{3}$", r"\g<0>0", repr(value))
    return str(value)
