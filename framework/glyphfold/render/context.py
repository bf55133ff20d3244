"""One OpenGL context for the process, with no window: EGL where there is one, else Qt's offscreen surface."""

from __future__ import annotations

import ctypes.util
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from glyphfold.errors import DisplayError
from glyphfold.render.display import qt_application

_NO_OPENGL = (
    "Drawing needs OpenGL, and none was found ({reason}). No GPU or display is needed: on Debian or Ubuntu, "
    "run: sudo apt-get install libegl1 libgl1 libgl1-mesa-dri libfontconfig1"
)
_POINT_SIZE_RANGE = 0x846D
_lock = threading.RLock()


class Context:
    """What VisPy takes for a canvas, and the driver's limits."""

    def __init__(self, switch: Callable[[bool], None]) -> None:
        from vispy import gloo

        self.switch, self.process, self.depth = switch, os.getpid(), 0
        self.context = gloo.GLContext()
        switch(True)
        self.renderer = str(gloo.gl.glGetParameter(gloo.gl.GL_RENDERER))
        self.software = any(name in self.renderer.lower() for name in ("pipe", "soft", "swift"))
        self.largest_texture = int(gloo.gl.glGetParameter(gloo.gl.GL_MAX_TEXTURE_SIZE))
        self.largest_point = int(gloo.gl.glGetParameter(_POINT_SIZE_RANGE)[1])
        switch(False)


@contextmanager
def opengl() -> Iterator[Context]:
    """Make the context current on this thread, and let go of it afterwards, so that any thread may draw."""
    with _lock:
        canvas = require_opengl()
        if canvas.process != os.getpid():
            raise DisplayError("OpenGL does not survive a fork. Start worker processes with 'spawn' instead.")
        if canvas.depth:
            yield canvas
            return
        from vispy.gloo.context import forget_canvas, set_current_canvas

        canvas.switch(True)
        set_current_canvas(canvas)
        canvas.depth = 1
        try:
            yield canvas
        finally:
            canvas.depth = 0
            canvas.context.flush_commands()
            forget_canvas(canvas)
            canvas.switch(False)


@cache
def require_opengl() -> Context:
    """Call it before importing anything that imports VisPy, which fails obscurely without its libraries."""
    reasons = []
    for connect in (_egl, _qt) if sys.platform == "linux" else (_qt,):
        try:
            return Context(connect())
        except (OSError, RuntimeError, ImportError, IndexError, DisplayError) as error:
            reasons.append(str(error))
    raise DisplayError(_NO_OPENGL.format(reason=reasons[0].rstrip(".")))


def _egl() -> Callable[[bool], None]:
    assert ctypes.util  # VisPy's module uses it without importing it
    from vispy.ext import egl

    chosen = "EGL_PLATFORM" in os.environ
    os.environ.setdefault("EGL_PLATFORM", "surfaceless")
    try:
        display = egl.eglGetDisplay()
        egl.eglInitialize(display)
    finally:
        if not chosen:
            del os.environ["EGL_PLATFORM"]
    wanted = [egl.EGL_SURFACE_TYPE, egl.EGL_PBUFFER_BIT, egl.EGL_RENDERABLE_TYPE, egl.EGL_OPENGL_BIT]
    config = egl.eglChooseConfig(display, wanted)[0]
    egl.eglBindAPI(egl.EGL_OPENGL_API)
    context = egl.eglCreateContext(display, config, None)
    surface = egl.eglCreatePbufferSurface(display, config, (egl.EGL_WIDTH, 1, egl.EGL_HEIGHT, 1))

    def switch(on: bool) -> None:
        qt: Any = sys.modules.get("PySide6.QtGui")
        if qt and (other := qt.QOpenGLContext.currentContext()):
            other.doneCurrent()  # EGL cannot take a thread over from GLX
        egl.eglBindAPI(egl.EGL_OPENGL_API)
        egl.eglMakeCurrent(display, *((surface, surface, context) if on else (None, None, None)))

    return switch


def _qt() -> Callable[[bool], None]:
    qt_application()
    from PySide6.QtGui import QOffscreenSurface, QOpenGLContext

    surface, context = QOffscreenSurface(), QOpenGLContext()
    surface.create()
    if not context.create():
        raise DisplayError("Qt could not create a context")

    def switch(on: bool) -> None:
        if not on:
            context.doneCurrent()
        elif not context.makeCurrent(surface):
            raise DisplayError("The OpenGL context was lost. Start Glyphfold again.")

    return switch
