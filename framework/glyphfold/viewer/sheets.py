"""The window's tables: scores, the confusion matrix, and the row in focus. Cells hold plain text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from glyphfold.dataset import Categories
from glyphfold.results import ORIGINAL, Results, Score, ranking, ranking_text
from glyphfold.scene import captions

_Role = Qt.ItemDataRole
_RIGHT, _WRONG = (0, 114, 178), (213, 94, 0)
_WIDEST_HEADING = 24


class Cells(QAbstractTableModel):
    """Cells are made as they come into view, so a thousand classes cost nothing."""

    def __init__(
        self,
        down: Sequence[str],
        across: Sequence[str],
        text: Callable[[int, int], str],
        tint: Callable[[int, int], QColor | None] | None = None,
    ) -> None:
        super().__init__()
        self.down, self.across, self._text, self._tint = down, across, text, tint

    def rowCount(self, parent: Any = None) -> int:
        return len(self.down)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.across)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self._text(index.row(), index.column())
        if self._tint and role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        return (
            self._tint(index.row(), index.column()) if self._tint and role == _Role.BackgroundRole else None
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role != _Role.DisplayRole:
            return None
        name = (self.across if orientation == Qt.Orientation.Horizontal else self.down)[section]
        return name if len(name) <= _WIDEST_HEADING else f"{name[: _WIDEST_HEADING - 9]}…{name[-8:]}"


class Sheet(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName(name)
        self.setWordWrap(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.horizontalHeader().setMinimumSectionSize(24)
        self.horizontalHeader().setResizeContentsPrecision(20)

    def sizeHint(self) -> QSize:
        lines = min(self.verticalHeader().count(), 5) + 2
        return QSize(super().sizeHint().width(), lines * self.verticalHeader().defaultSectionSize())

    def fill(self, cells: Cells) -> None:
        self.setModel(cells)
        self.cells = cells
        if len(cells.across) == 1:
            self.horizontalHeader().hide()
            self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        elif len(cells.across) <= 100:
            self.resizeColumnsToContents()


def pairs(listed: list[tuple[str, str]]) -> Cells:
    """Names down the side, and one value each."""
    return Cells([name for name, _ in listed], [""], lambda row, _: listed[row][1])


def sentences(listed: list[str]) -> Cells:
    """One to a line."""
    return pairs([("", sentence) for sentence in listed])


def scores(results: Results) -> Cells:
    """A row for each layout, best first. The leaders of each ranking are tinted."""
    names = ranking.best_first(results) + [ORIGINAL] * bool(results.scores_of(ORIGINAL))
    criteria = list({score.criterion: None for score in sorted(results.scores, key=lambda s: s.priority)})
    found = {(score.layout, score.criterion): score for score in results.scores}
    leaders = {(name, s.criteria[0].criterion) for s in ranking.sections(results) for name in s.leaders}
    return Cells(
        names,
        criteria,
        lambda row, column: _figure(found.get((names[row], criteria[column]))),
        lambda row, column: QColor(*_RIGHT, 50) if (names[row], criteria[column]) in leaders else None,
    )


def confusion(truth: Categories, guess: Categories) -> Cells:
    """True classes down the side, predicted ones along the top."""
    known = (truth.codes >= 0) & (guess.codes >= 0)
    width = len(guess.names)
    cells, counts = np.unique(
        truth.codes[known].astype(np.int64) * width + guess.codes[known], return_counts=True
    )
    found = dict(zip(cells.tolist(), counts.tolist(), strict=True))
    worst = counts[cells // width != cells % width].max(initial=1)

    def text(row: int, column: int) -> str:
        return f"{count:,}" if (count := found.get(row * width + column)) else ""

    def tint(row: int, column: int) -> QColor | None:
        if not (count := found.get(row * width + column)):
            return None
        return QColor(*_RIGHT, 45) if row == column else QColor(*_WRONG, int(30 + 150 * count / worst))

    return Cells(truth.names, guess.names, text, tint)


def _figure(score: Score | None) -> str:
    if score is None or not isfinite(score.value):
        return ""
    return f"{ranking_text.number(score.value)} {captions.qualifier(score)}".rstrip()
