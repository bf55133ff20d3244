import os
import shutil
import subprocess

import numpy as np
import pytest
from tests.render.studies import blobs, lattice, study_of

from glyphfold.results import Layout, Score


@pytest.fixture(scope="session")
def display():
    """An X server of the tests' own. It ends when its last client does, since Qt cannot outlive it."""
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the window's tests need Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-terminate", "-nolisten", "tcp"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server.stdout:
        name = f":{server.stdout.readline().strip()}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", name)
        patch.setenv("QT_QPA_PLATFORM", "xcb")
        from PySide6.QtWidgets import QApplication

        application = QApplication.instance() or QApplication([])
    yield name
    application.closeAllWindows()


@pytest.fixture
def study():
    """Thirty-six named rows on a lattice, two of them misread, with a second layout in 3D."""
    points, labels = lattice()
    predicted = np.where(np.isin(np.arange(36), (9, 21)), 2, labels)
    names = np.array([f"=item {row}" for row in range(36)])
    study = study_of(points, labels, predicted=predicted, row_names=names)
    study.layouts["solid"] = Layout("solid", blobs(36)[0])
    study.scores += [
        Score("first", "hit", 0.9, aspect="classes"),
        Score("solid", "hit", 0.4, aspect="classes"),
    ]
    return study
