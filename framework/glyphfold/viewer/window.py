"""The Qt window: the picture, with tools above it, the choices and the row beside, and scores below."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import (
    QComboBox,
    QDockWidget,
    QFileDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMainWindow,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from glyphfold.errors import GlyphfoldError
from glyphfold.results import ranking
from glyphfold.scene.analysed import Analysed
from glyphfold.viewer import rows, sheets
from glyphfold.viewer.canvas import Canvas
from glyphfold.viewer.controls import Controls
from glyphfold.viewer.pointer import HELP
from glyphfold.viewer.session import Session

_SIDE_WIDTH = 330
_MESSAGE_MS = 12_000
_open: set[Window] = set()
"""Keeps a window alive when its caller does not."""


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        _open.add(self)
        self.session, self.canvas = session, Canvas(session)
        self._names = ranking.best_first(session.results)
        self._listed: object = None
        self._described: object = None
        self._near: list[int] = []
        self.setWindowTitle(
            f"{Path(session.path).name if session.path else session.results.data.source} – Glyphfold"
        )
        self.setCentralWidget(self.canvas)
        self.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        self._add_toolbar()
        self._add_side()
        self._add_scores()
        hint, self._state = QLabel(HELP), QLabel()
        hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.statusBar().addWidget(hint, 1)
        self.statusBar().addPermanentWidget(self._state)
        self.resize(self.sizeHint().boundedTo(self.screen().availableSize()))
        self.canvas.setFocus()
        self.canvas.stepped.connect(self._report)
        session.listeners.append(self._refresh)
        self._refresh()

    def run(self) -> None:
        """Handle events until the window is closed, or Ctrl-C is pressed in the terminal."""
        loop, heartbeat = QEventLoop(self), QTimer(self)
        self.closed.connect(loop.quit)
        heartbeat.timeout.connect(lambda: None)  # Python handles a signal only while it runs
        heartbeat.start(200)
        main = threading.current_thread() is threading.main_thread()
        former = signal.signal(signal.SIGINT, lambda *_: self.close()) if main else None
        try:
            loop.exec()
        finally:
            heartbeat.stop()
            if former is not None:
                signal.signal(signal.SIGINT, former)

    def closeEvent(self, event: QCloseEvent) -> None:
        _open.discard(self)
        self.session.close()
        self.closed.emit()

    def _add_toolbar(self) -> None:
        bar = self.addToolBar("Tools")
        bar.setMovable(False)
        self._layouts = QComboBox(self, maxVisibleItems=20, placeholderText="Several side by side")
        self._layouts.setObjectName("layout")
        self._layouts.setMaximumWidth(260)
        self._layouts.addItems(self._names + ["All side by side"] * (len(self._names) > 1))
        self._layouts.activated.connect(
            lambda at: self._choose(layout=self._names[at : at + 1] or self._names)
        )
        bar.addWidget(self._layouts)

        def action(text: str, keys: str, work: Callable[[], object]) -> QAction:
            made = bar.addAction(text)
            made.setObjectName(text)
            made.setShortcut(QKeySequence(keys))
            made.triggered.connect(lambda: self._attempt(work))
            return made

        action("Reset view", "Home", self.session.reset)
        lasso = action("Lasso", "Ctrl+L", lambda: setattr(self.canvas.pointer, "lassoing", lasso.isChecked()))
        lasso.setCheckable(True)
        bar.addSeparator()
        save_rows = partial(self._save, "selection.csv", "Tables (*.csv)", self.session.save_selection)
        self._save_selection = action("Save selection…", "Ctrl+E", save_rows)
        pictures = "Pictures (*.png *.jpg *.tiff *.webp *.svg *.pdf *.gif)"
        action("Save view…", "Ctrl+S", partial(self._save, "view.png", pictures, self.session.save_view))
        action("Print command", "Ctrl+P", self._print_command)
        bar.addSeparator()
        self._search = QLineEdit(
            self, placeholderText="Find a row by name or number", clearButtonEnabled=True
        )
        self._search.setObjectName("search")
        self._search.setMaximumWidth(280)
        self._search.returnPressed.connect(self._find)
        bar.addWidget(self._search)

    def _add_side(self) -> None:
        data = self.session.results.data
        self._controls, self._tabs = Controls(self.session, self._choose), QTabWidget()
        self._row, self._neighbors = sheets.Sheet("row"), sheets.Sheet("neighbors")
        self._neighbors.clicked.connect(lambda index: self.session.pin(int(self._near[index.row()])))
        self._tabs.addTab(self._row, "Row")
        self._tabs.addTab(self._neighbors, "Neighbours")
        self._apart = sheets.Sheet("describe")
        self._apart.setWordWrap(True)
        self._apart.verticalHeader().hide()
        self._apart.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        if isinstance(self.session.results, Analysed):
            self._tabs.addTab(self._apart, "Selection")
        if data.labels and data.predictions:
            matrix = sheets.Sheet("confusion")
            matrix.fill(cells := sheets.confusion(data.labels, data.predictions))
            matrix.clicked.connect(
                lambda at: self.session.select_cell(cells.down[at.row()], cells.across[at.column()])
            )
            page = _column(QLabel("True class down, predicted across."), matrix)
            self._tabs.setCurrentIndex(self._tabs.addTab(page, "Confusion"))
        side = _column(self._controls, self._tabs)
        side.setMinimumWidth(_SIDE_WIDTH)
        self._dock("Choices", side, Qt.DockWidgetArea.RightDockWidgetArea)

    def _add_scores(self) -> None:
        if not self.session.results.scores:
            return
        table = sheets.Sheet("scores")
        table.fill(sheets.scores(self.session.results))
        table.setSelectionBehavior(sheets.Sheet.SelectionBehavior.SelectRows)
        table.setSelectionMode(sheets.Sheet.SelectionMode.ExtendedSelection)

        def show_selected(_: QModelIndex | int) -> None:
            chosen = sorted(index.row() for index in table.selectionModel().selectedRows())
            if names := [self._names[row] for row in chosen if row < len(self._names)]:
                self._choose(layout=names)

        table.clicked.connect(show_selected)
        table.verticalHeader().sectionClicked.connect(show_selected)
        title = "Scores: click a layout to show it, Ctrl-click for several"
        self._dock(title, table, Qt.DockWidgetArea.BottomDockWidgetArea)

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> None:
        dock = QDockWidget(title, self)
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        dock.setWidget(content)
        self.addDockWidget(area, dock)

    def _attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except GlyphfoldError as error:
            self._say(str(error))
        self._refresh()
        self.canvas.wake()

    def _say(self, message: str) -> None:
        self.statusBar().showMessage(message, _MESSAGE_MS)

    def _choose(self, **changes: Any) -> None:
        self._attempt(partial(self.session.choose, **changes))

    def _save(self, name: str, kinds: str, write: Callable[..., None]) -> None:
        dialog = QFileDialog(self, "Save", name, kinds)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix)

        def save(path: str) -> None:
            write(path, overwrite=True)  # the dialog has asked
            self._say(f"Wrote {path}")

        dialog.fileSelected.connect(lambda path: self._attempt(partial(save, path)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _print_command(self) -> None:
        print(command := self.session.command(), flush=True)
        QGuiApplication.clipboard().setText(command)
        self._say("The render command for this view is printed in the terminal, and copied.")

    def _find(self) -> None:
        found = len(self.session.search(self._search.text()))
        self._say(
            f"{found:,} rows match." if found > 1 else "" if found else "No row has that name or number."
        )

    def _refresh(self) -> None:
        shown = [layout.name for layout in self.session.layouts]
        every = len(self._names) if len(shown) == len(self._names) else -1
        self._layouts.setCurrentIndex(self._names.index(shown[0]) if len(shown) == 1 else every)
        self._selected = len(self.session.selected)
        self._save_selection.setEnabled(self._selected > 0)
        self._controls.refresh()

    def _report(self) -> None:
        session, data = self.session, self.session.results.data
        parts = [f"drawn {session.pacer.progress:.0%}"] * (session.pacer.busy and len(data) > 50_000)
        self._state.setText(" · ".join(parts + [f"{self._selected:,} selected"] * bool(self._selected)))
        if session.description is not self._described and (
            not session.description or session.description.done()
        ):
            self._described = session.description
            self._apart.fill(sheets.sentences(session.description.result() if session.description else []))
            if session.description and not session.choices.cell:
                self._tabs.setCurrentWidget(self._apart)
        focus = session.focus
        if (listed := (focus, focus and focus.search.done())) != self._listed:
            self._listed, self._near = listed, focus.near.true.tolist() if focus else []
            self._row.fill(
                sheets.pairs(rows.facts(session.results, session.layouts, focus.row) if focus else [])
            )
            self._neighbors.fill(
                sheets.pairs([(rows.row_name(data, r), rows.class_of(data, r)) for r in self._near])
            )
            if focus and focus.near.problem:
                self._say(focus.near.problem)


def _column(*widgets: QWidget) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(2, 2, 2, 2)
    for widget in widgets:
        layout.addWidget(widget)
    return column
