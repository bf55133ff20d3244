"""Exploring a study: a Qt window, or a widget in a notebook."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from glyphfold.render.choices import Choices

if TYPE_CHECKING:
    from glyphfold.dataset import Array
    from glyphfold.results import Results


def view(
    results: Results,
    *,
    neighbors: Callable[[int, int], Array] | None = None,
    study_path: str | PathLike[str] | None = None,
    **choices: Any,
) -> Any:
    """Open a window and wait until it is closed. In a notebook, return a widget instead.

    `neighbors(row, k)` gives the rows nearest in the data; it is called on another thread.
    `choices` are the fields of `Choices`. Where Qt's event loop already runs, the window is returned.
    """
    from glyphfold.render.context import require_opengl
    from glyphfold.render.display import begin_trial, qt_application
    from glyphfold.results import ranking

    chosen = Choices.of(**choices)
    chosen = replace(chosen, layout=chosen.layout or tuple(ranking.best_first(results)[:1]))
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not (in_notebook := hasattr(shell, "kernel")):
        begin_trial()
    require_opengl()
    if in_notebook:
        from glyphfold.viewer.notebook import widget

        return widget(results, chosen, neighbors, study_path)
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
