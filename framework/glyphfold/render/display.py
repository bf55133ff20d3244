"""Starting Qt safely: where it cannot reach a display it aborts the process, so a child tries first."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import TYPE_CHECKING, cast

from glyphfold.errors import DisplayError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_PROBE = """
import os
from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication
qInstallMessageHandler(lambda kind, *_: kind == QtMsgType.QtFatalMsg and os._exit(1))
QApplication([])
os._exit(0)
"""
_INSTEAD = "To draw without one, use `glyphfold render STUDY -o picture.png` or `glyphfold report`."
_X11 = (
    "Check that DISPLAY names a running display; on Debian or Ubuntu, Qt also needs: sudo apt-get install "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0 libegl1."
)
_AT_THE_SCREEN = "Run it while logged in at the screen, with QT_QPA_PLATFORM and QT_PLUGIN_PATH unset."
_REMEDIES = {"win32": _AT_THE_SCREEN, "darwin": _AT_THE_SCREEN}
_probes: list[subprocess.Popen[bytes]] = []


def begin_trial() -> None:
    """Start the child now, so that it runs while the caller gets ready to ask for `qt_application`."""
    widgets = sys.modules.get("PySide6.QtWidgets")
    if _probes or (widgets and widgets.QApplication.instance()):
        return
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise DisplayError(f"There is no display to open a window on; over SSH, connect with -X. {_INSTEAD}")
    command = [sys.executable, "-P", "-c", _PROBE]
    _probes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))


def qt_application() -> QApplication:
    """The running Qt application, or a new one."""
    begin_trial()
    if _probes and not _succeeds(_probes.pop()):
        raise DisplayError(f"Qt could not open a window. {_REMEDIES.get(sys.platform, _X11)} {_INSTEAD}")
    from PySide6.QtWidgets import QApplication

    return cast(QApplication, QApplication.instance() or QApplication(["glyphfold"]))


def _succeeds(probe: subprocess.Popen[bytes]) -> bool:
    try:
        return probe.wait(30) == 0
    except subprocess.TimeoutExpired:
        probe.kill()
        return False
