"""The Qt widget that shows a session's frames and hands it the mouse.

The frames come from the renderer's own context, so the window, a notebook and a file show the same pixels.
"""

from __future__ import annotations

from PIL import Image
from PySide6.QtCore import QEvent, QPointF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from glyphfold.viewer.pointer import Pointer
from glyphfold.viewer.session import Session

_HOVER_MS, _IDLE_MS, _FRAME_MS = 40, 15, 4


class Canvas(QWidget):
    stepped = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.pointer = session, Pointer(session)
        self._wanted = QSize(*session.figure.size)
        self._frame, self._pixels, self._resting_at = QImage(), b"", (0.0, 0.0)
        self._clock, self._dwell = QTimer(self, singleShot=True), QTimer(self, singleShot=True)
        self._clock.timeout.connect(self._step)
        self._dwell.timeout.connect(self._hover)
        session.listeners.append(self.wake)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 200)

    def wake(self) -> None:
        """Something may have changed."""
        self._clock.start(0)

    def sizeHint(self) -> QSize:
        return self._wanted

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._frame.deviceIndependentSize().toSize() != self.size():
                painter.fillRect(self.rect(), QColor(*self.session.figure.theme.paper))
                self.wake()
            painter.drawImage(0, 0, self._frame)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.wake()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dwell.stop()
        shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        self.pointer.press(*self._place(event.position()), event.button() == Qt.MouseButton.LeftButton, shift)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._resting_at = place = self._place(event.position())
        if event.buttons():
            self.pointer.drag(*place)
            self.wake()
        else:
            on_legend = self.pointer.token_at(*place) is not None
            self.setCursor(Qt.CursorShape.PointingHandCursor if on_legend else Qt.CursorShape.ArrowCursor)
            self._dwell.start(_HOVER_MS)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.pointer.release()
        self.wake()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.pointer.wheel(*self._place(event.position()), event.angleDelta().y() / 120)
        self.wake()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.pointer.key("Escape" if event.key() == Qt.Key.Key_Escape else event.text().lower())
        self.wake()

    def leaveEvent(self, event: QEvent) -> None:
        self._dwell.stop()
        self.session.hover(None)
        self.wake()

    def _place(self, position: QPointF) -> tuple[float, float]:
        ratio = self.devicePixelRatioF()
        return position.x() * ratio + 0.5, position.y() * ratio + 0.5  # the middle of that pixel

    def _hover(self) -> None:
        if self.isVisible():
            self.pointer.hover(*self._resting_at)
            self.wake()

    def _step(self) -> None:
        if not self.isVisible():
            return
        ratio, pacer = self.devicePixelRatioF(), self.session.pacer
        self.session.resize((round(self.width() * ratio), round(self.height() * ratio)), ratio)
        self.session.step(self._show)
        if self.session.busy:
            self._clock.start(
                _FRAME_MS if pacer.flying else 0 if pacer.busy and not pacer.waiting else _IDLE_MS
            )
        self.stepped.emit()

    def _show(self, page: Image.Image) -> None:
        self._pixels = page.tobytes("raw", "RGBX")  # the QImage does not own them
        self._frame = QImage(self._pixels, page.width, page.height, QImage.Format.Format_RGBX8888)
        self._frame.setDevicePixelRatio(self.devicePixelRatioF())
        self.repaint()
