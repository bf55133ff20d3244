"""One OpenGL context for the process, with no window: EGL where there is one, else Qt's offscreen surface."""

from __future__ import annotations

import ctypes.util
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from math import inf
from typing import Any

from glyphfold.errors import DisplayError
from glyphfold.render.display import qt_application

_REMEDIES = {
    "linux": "No GPU or display is needed, only Mesa: on Debian or Ubuntu, run: sudo apt-get install libegl1 "
    "libgl1 libgl1-mesa-dri libfontconfig1",
    "win32": "Install the graphics driver, or set QT_OPENGL=software to use the one that comes with Qt",
    "darwin": "macOS offers it only to a user who is logged in at the screen",
}
_ADDRESS_SPACE = 600 << 20
"""What Mesa maps as it starts. With less it may end the process."""
_POINT_SIZE_RANGE = 0x846D
_lock = threading.RLock()


class NotHereError(DisplayError):
    """This thread or process cannot have OpenGL, but another process might."""


class Context:
    """What VisPy takes for a canvas, and the driver's limits."""

    def __init__(self, switch: Callable[[bool], None], any_thread: bool) -> None:
        from vispy import gloo

        self.switch, self.process, self.depth = switch, os.getpid(), 0
        self.any_thread = any_thread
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


def require_opengl() -> Context:
    """Call it before importing anything that imports VisPy, which fails obscurely without its libraries."""
    with _lock:
        context = _connect()
    if not context.any_thread:
        _require_main_thread()
    return context


@cache
def _connect() -> Context:
    if (free := _address_space()) < _ADDRESS_SPACE:
        raise NotHereError(
            f"OpenGL needs about {_ADDRESS_SPACE / 1e9:.1f} GB of address space and {free / 1e9:.1f} GB is "
            "left. Allow more (see ulimit -v), or draw to .svg or .pdf."
        )
    reasons = []
    for connect in (_egl, _qt) if sys.platform == "linux" else (_qt,):
        try:
            return Context(connect(), any_thread=connect is _egl)
        except NotHereError:
            raise
        except (OSError, RuntimeError, ImportError, IndexError, DisplayError) as error:
            reasons.append(str(error).rstrip("."))
    remedy = _REMEDIES.get(sys.platform, "Install Mesa or a graphics driver")
    raise DisplayError(f"Drawing needs OpenGL, and none was found ({reasons[0]}). {remedy}")


def _address_space() -> float:
    """What `ulimit -v` leaves. Little of what Mesa maps is used, so free memory is no guide."""
    if sys.platform != "linux":
        return inf
    import resource

    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return inf
    import psutil

    return float(max(0, limit - psutil.Process().memory_info().vms))


def _require_main_thread() -> None:
    if threading.current_thread() is not threading.main_thread():
        raise NotHereError("OpenGL comes from Qt here, which serves only the main thread. Call this there.")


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
    _require_main_thread()
    qt_application()
    from PySide6.QtGui import QOffscreenSurface, QOpenGLContext

    surface, context = QOffscreenSurface(), QOpenGLContext()
    surface.create()
    if not context.create():
        raise DisplayError("Qt could not create a context")
    from vispy.gloo.gl import _gl2, gl2

    gl2._lib = _gl2._lib = _QtFunctions(context)

    def switch(on: bool) -> None:
        if not on:
            context.doneCurrent()
        elif not context.makeCurrent(surface):
            raise DisplayError("The OpenGL context was lost. Start Glyphfold again.")

    return switch


class _QtFunctions:
    """Stands in for the library that VisPy loaded, since Qt's context may come from another.

    On Windows with no driver Qt uses opengl32sw.dll. VisPy's own setting for a library, VISPY_GL_LIB, would
    find nothing there that is newer than OpenGL 1.1.
    """

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        if not (address := self._context.getProcAddress(name.encode())):
            raise RuntimeError(f"the driver has no {name}")
        return getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)(None)(address)
