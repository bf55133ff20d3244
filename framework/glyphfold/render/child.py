"""Drawing in a process of its own: for a thread that Qt will not serve, or where `ulimit -v` is near."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from copy import copy
from dataclasses import replace
from functools import cache

from PIL import Image

from glyphfold.errors import DisplayError, GlyphfoldError
from glyphfold.render.context import require_opengl
from glyphfold.render.raster import Renderer
from glyphfold.scene.model import PanelScene

_lock = threading.Lock()


class ChildRenderer(Renderer):
    """One child serves the whole process, and ends with it."""

    def rows(self, panel: PanelScene) -> Image.Image:
        style = copy(panel.style)
        style.regions = None  # they lead back to the whole study
        with _lock:
            child = _child()
            assert child.stdin and child.stdout
            try:
                pickle.dump(replace(panel, style=style, pictured={}, marks=()), child.stdin)
                child.stdin.flush()
                answer: Image.Image | GlyphfoldError = pickle.load(child.stdout)
            except (EOFError, BrokenPipeError):
                _child.cache_clear()
                raise DisplayError(
                    "The process that draws has ended. It may have run out of memory."
                ) from None
        if isinstance(answer, GlyphfoldError):
            raise answer
        return answer


@cache
def _child() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", __name__]
    paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | paths)


def _serve() -> None:
    """Answer each panel on standard input with its picture. A driver's own output goes to standard error."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):  # type: ignore[attr-defined,union-attr,unused-ignore]
        panel = pickle.load(sys.stdin.buffer)
        try:
            require_opengl()
            pickle.dump(Renderer().rows(panel), answers)
        except GlyphfoldError as error:
            pickle.dump(error, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
