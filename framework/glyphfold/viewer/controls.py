"""The window's form of drawing choices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QGridLayout, QWidget

from glyphfold.runtime.arguments import as_list
from glyphfold.scene.choices import Choices
from glyphfold.viewer.session import Session

_AUTOMATIC = "automatic"
_HELP = {choice.name: choice.metadata["help"] for choice in fields(Choices)}


class Controls(QWidget):
    """Offers only what the study has. Each widget is named for its choice."""

    def __init__(self, session: Session, choose: Callable[..., None]) -> None:
        super().__init__()
        self._session, self._choose = session, choose
        channels, data = session.figure.channels, session.results.data
        form, names = QFormLayout(self), channels.names()
        glyphs = (
            ["shape"] + ["picture"] * (data.pictures is not None) + ["text"] * (data.row_names is not None)
        )
        self._menus = {
            name: self._menu(form, name, label, items)
            for name, label, items in (
                ("color", "Colour", names),
                ("shape", "Shape", names),
                ("size_by", "Size", names),
                ("glyph", "Glyph", glyphs),
                ("names", "Names", ["classes"] * bool(data.labels) + ["regions", "none"]),
            )
        }
        self._width = QDoubleSpinBox(self, maximum=1000, decimals=1, suffix=" px")
        self._width.setSpecialValueText(_AUTOMATIC)
        self._width.setKeyboardTracking(False)
        self._width.valueChanged.connect(self._set_width)
        form.addRow("Glyph width", self._width)

        switches = (
            ("errors_only", "Errors only", channels.wrong is not None),
            ("rings", "Ring errors", channels.wrong is not None),
            ("links", "Links", bool(channels.score_with("links"))),
            ("shell", "Shell rows", bool(channels.score_with("shell"))),
            ("centres", "Class centres", any(layout.centres for layout in session.results.layouts.values())),
            ("outliers", "Frame outliers", True),
            ("dark", "Dark", True),
        )
        self._boxes = {name: QCheckBox(label) for name, label, offered in switches if offered}
        grid = QGridLayout()
        for index, (name, box) in enumerate(self._boxes.items()):
            box.setObjectName(name)
            box.setToolTip(_HELP[name])
            box.clicked.connect(partial(self._set, name, box.isChecked))
            grid.addWidget(box, index // 2, index % 2)
        form.addRow(grid)

    def refresh(self) -> None:
        choices = self._session.choices
        for name, menu in self._menus.items():
            value = next(map(str, as_list(getattr(choices, name))), None)
            if value is not None and menu.findData(value) < 0:
                menu.addItem(value, value)
            menu.setCurrentIndex(0 if value is None else menu.findData(value))
        for name, box in self._boxes.items():
            box.setChecked(getattr(choices, name))
        with QSignalBlocker(self._width):
            self._width.setValue(choices.glyph_size or 0)

    def _menu(self, form: QFormLayout, name: str, label: str, items: list[str]) -> QComboBox:
        menu = QComboBox(self, minimumContentsLength=12, maxVisibleItems=20)
        menu.setObjectName(name)
        menu.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        menu.addItem(_AUTOMATIC)
        for item in items:
            menu.addItem(item, item)
        menu.activated.connect(partial(self._set, name, menu.currentData))
        form.addRow(label, menu)
        return menu

    def _set(self, name: str, value: Callable[[], Any], *_: object) -> None:
        self._choose(**{name: value()})

    def _set_width(self, width: float) -> None:
        if width == 1 and self._session.choices.glyph_size is None:  # one step up from automatic
            width = round(self._session.figure.panels[0].sizes().widths[0] / self._session.figure.scale) + 1
        self._choose(glyph_size=max(width, 0.5) if width else None)
