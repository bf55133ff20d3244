"""Finding what an option gives for each row: a column of the data, or a second source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glyphfold.errors import InputError, listed
from glyphfold.inputs.cells import Cells, texts, to_cells
from glyphfold.inputs.columns.identifiers import is_unnamed
from glyphfold.inputs.columns.metadata import exact_numbers
from glyphfold.inputs.columns.quantities import QuantityReader
from glyphfold.inputs.formats.lists import read_list
from glyphfold.inputs.formats.sources import exists, is_path, read_table
from glyphfold.inputs.joining.rows import Key, as_key, keys_of, match_rows
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.inputs.table import Table
from glyphfold.inputs.words import fold, shape
from glyphfold.runtime.files import as_path

_OF_NUMBERS = ("layout", "probabilities")


def own_column(table: Table, given: Any, purpose: str) -> str | None:
    """The column of the table that an option names, or None if it gives values or a file."""
    if isinstance(given, int | np.integer):
        return table.require(int(given), purpose)
    if isinstance(given, str):
        is_file = given and not table.find(given) and exists(as_path(given))
        return None if is_file else table.require(given, purpose)
    # A series taken from the frame itself: left among the features, it would give the class away.
    name = getattr(given, "name", None)
    if isinstance(name, str) and name in table.cells and not is_path(given) and len(given) == len(table):
        return name if np.array_equal(texts(to_cells(given)), texts(table.cells[name])) else None
    return None


@dataclass
class Joiner:
    """Matches second sources to the rows of one table. Rows with no names take the first source's."""

    table: Table
    options: Options
    notes: list[str] = field(default_factory=list)
    given_names: Cells | None = None
    """What the option `names` gave."""

    def column(self, given: Any, purpose: str) -> Table:
        """The values that an option gives for the rows, as a table of one column."""
        table = self.table
        if (name := own_column(table, given, purpose)) is not None:
            title = f"column {name}" if name.isdecimal() and not table.headed else name
        else:
            table = self.source(given, purpose)
            if len(table.names) != 1:
                numeric = table.matrix is not None or all(
                    set(texts(c[:9])) <= {"0", "1"} for c in table.cells.values()
                )
                remedy = (
                    f"Give it as {option('metadata')}, and one of {listed(table.names)} as {option(purpose)}."
                )
                raise InputError(
                    f"{option(purpose)} takes one value for each row, and {table.source} has "
                    f"{len(table.names):,} columns. "
                    f"{'Of one-hot labels, take the argmax.' if numeric else remedy}"
                )
            name = table.names[0]
            title = name if table.headed and not name.isdecimal() else purpose
        return Table(table.source, {title: table.column(name)}, lines=table.lines, separator=table.separator)

    def source(self, given: Any, purpose: str) -> Table:
        """A second source with a row for each of the table's, and without the column that named its rows."""
        other, key = self._matched(given, purpose)
        spare = {key.column if key else None, *filter(is_unnamed, other.names[: len(other.names) > 1])}
        return replace(other, cells={name: cells for name, cells in other.cells.items() if name not in spare})

    def add_metadata(self, given: Any) -> None:
        """Give the table the columns of another, as metadata."""
        other, key = self._matched(given, "metadata")
        reader, table = QuantityReader(other, Options(missing=self.options.missing)), self.table
        added: dict[str, Cells] = {}
        for name in other.names:
            if is_unnamed(name) and len(other.names) > 1:
                continue
            title = name if other.headed else "metadata" if len(other.names) == 1 else f"metadata {name}"
            cells = other.column(name)
            if title in table.cells and np.array_equal(texts(table.cells[title]), texts(cells)):
                cells = table.cells[title]
            elif title in table.cells or title in table.matrix_names:
                title = f"{title} (metadata)"
            # Numbers are read now, as their own file writes them.
            numbers = None if key and name == key.column else exact_numbers(reader, name)
            added[title] = cells if numbers is None else pa.array(numbers, from_pandas=True)
        self.table = table.with_metadata(added)

    def keys(self, titles: Sequence[str] = ()) -> list[Key]:
        """What could name the table's rows. `titles` are the names of the other side's columns."""
        given = None if self.given_names is None else as_key("name", self.given_names, "name", first=True)
        return [*filter(None, [given]), *keys_of(self.table, set(map(fold, titles)))]

    def _matched(self, given: Any, purpose: str) -> tuple[Table, Key | None]:
        table = self.table
        if isinstance(given, Mapping) and not any(map(np.ndim, given.values())):  # a value for each name
            import pandas as pd

            given = pd.Series(given)
        other = self._read_file(given, purpose) if is_path(given) else read_table(given, Options())
        titles = {fold(name) for name in table.cells} if table.headed else set()
        theirs = keys_of(other, titles, only_index=len(other.names) == 1)
        if purpose in _OF_NUMBERS:  # a first axis is no key, though it be a column of the data
            theirs = [
                key for key in theirs if key.strength != "possible" or shape(key.words[0].as_py()) == "word"
            ]
        elif purpose != "metadata":  # nor is the last column, which holds the values
            theirs = [key for key in theirs if key.column != other.names[-1] or len(theirs) == 1]
        named = [key.title for key in theirs if key.title and other.headed]
        ours = self.keys(named) if theirs else []
        what = other.source if is_path(given) else "the layout" if purpose == "layout" else option(purpose)
        rows, key, by_name = match_rows(table, ours, other, theirs, what, cautious=purpose == "layout")
        what = other.source if is_path(given) else f"the {purpose}"
        if rows is not None:
            extra = len(other) - len(np.unique(rows))
            left_out = f"; {extra:,} more {'is' if extra == 1 else 'are'} left out" if extra else ""
            self.notes.append(f"The rows of {what} are matched to the data's by name{left_out}.")
            other = other.take(rows)
        elif key is not None and key.strength == "names" and not by_name:
            self.notes.append(f"The data's rows have no names, so those of {what} are matched by order.")
            if purpose != "names":
                self.table = replace(table, row_names=key.words, index_levels={key.title: key.words})
        self.notes += [
            f"In {what}: {note}" for note in other.notes if note.startswith(("Malformed", "The text"))
        ]
        return other, key

    def _read_file(self, path: Any, purpose: str) -> Table:
        """The data's own rows settle whether the first line of a second file is a header."""
        reading, rows = Options(encoding=self.options.encoding), len(self.table)
        as_list = partial(read_list, rows=rows, purpose=purpose)
        try:
            table = read_table(path, reading, None if purpose == "layout" else as_list)
        except InputError:  # perhaps only because the header is in doubt
            table = read_table(path, replace(reading, header=0))
        if table.lines is None or len(table.names) == 1:
            return table
        first_row = (
            table.names if table.headed else [str(texts(cells[:1])[0]) for cells in table.cells.values()]
        )
        names = [key.words for key in self.keys() if key.strength == "names"]
        is_data = any(pc.any(pc.equal(words, first_row[0])).as_py() for words in names)
        if table.headed:
            recurs = len(table) == rows - 1 and first_row[-1] in texts(table.column(table.names[-1]))
            return read_table(path, replace(reading, header=0)) if is_data or recurs else table
        if table.lines[0] == 2 and len(table.names) == 2:  # as pandas saves a series
            with suppress(InputError):
                return read_table(path, replace(reading, header=1))
        if len(table) == rows + 1 and not is_data and not any("." in cell for cell in first_row):
            return read_table(path, replace(reading, header=int(table.lines[0])))
        return table
