"""Exploring a study: a Qt window, or a widget in a notebook."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, Any

from glyphfold.errors import InputError, missing_extra
from glyphfold.runtime.arguments import as_list
from glyphfold.scene.choices import Choices

if TYPE_CHECKING:
    from glyphfold.dataset import Array
    from glyphfold.results import Results

_STILL_SIZE = (900, 620)


def view(
    results: Results,
    *,
    neighbors: Callable[[int, int], Array] | None = None,
    study_path: str | PathLike[str] | None = None,
    hover: Any = None,
    sample: int | None = None,
    **choices: Any,
) -> Any:
    """Open a window and wait until it is closed. In a notebook, return a widget instead.

    `neighbors(row, k)` gives the rows nearest in the data; the window calls it on another thread.
    `choices` are the fields of `Choices`. `hover` and `sample` are the widget's, as for a page.
    Where Qt's event loop already runs, the window is returned.
    """
    from glyphfold.results import ranking

    chosen = Choices.of(**choices)
    chosen = replace(chosen, layout=chosen.layout or tuple(ranking.best_first(results)[:1]))
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel") and find_spec("anywidget") is None:
        from glyphfold.render import preview

        print(missing_extra("A live view", "notebook"), file=sys.stderr)
        return preview(results, **choices | {"layout": chosen.layout, "size": chosen.size or _STILL_SIZE})
    if hasattr(shell, "kernel"):
        from glyphfold.viewer.notebook import Viewer

        columns = None if hover is None else [str(name) for name in as_list(hover)]
        return Viewer(results, chosen, neighbors, study_path, columns, sample)
    if hover is not None or sample is not None:
        raise InputError("A window shows every row and column. Give `hover` and `sample` only in a notebook.")
    from glyphfold.render.context import require_opengl
    from glyphfold.render.display import begin_trial, qt_application

    begin_trial()
    require_opengl()
    from glyphfold.viewer.session import Session

    session = Session(results, chosen, neighbors, study_path)
    application = qt_application()
    from glyphfold.viewer.window import Window

    window = Window(session)
    window.show()
    if application.thread().loopLevel() or getattr(shell, "active_eventloop", None):
        return window
    window.run()
    return None
