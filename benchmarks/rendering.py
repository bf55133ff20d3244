"""The renderer and the viewer's frames beside VisPy's stock Markers, and a named map beside datamapplot's.

Run all of it, or some of: frame, file, huge, pictures, named. It prints which OpenGL driver it measured.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import inputs
from benchmarks.timing import Timed, show, timed, timed_process

SIZE = (1024, 768)
MILLION = 1_000_000


def clouds(rows: int) -> dict[str, tuple[Any, Any]]:
    rng = np.random.default_rng(7)
    turn = 1.5 * np.pi * (1 + 2 * rng.random(rows))
    roll = np.column_stack([turn * np.cos(turn), 21 * rng.random(rows), turn * np.sin(turn)])
    return {
        "clusters": inputs.blobs(rows, 3, apart=3, seed=7),
        "clusters in 2D": inputs.blobs(rows, 2, apart=3, seed=8),
        "a full cube": (rng.random((rows, 3)), rng.integers(10, size=rows)),
        "a Swiss roll": (roll, (turn - turn.min()).astype(int)),
    }


def study_of(points: Any, labels: Any, pictures: Any = None) -> Any:
    from glyphfold.dataset import Categories, Column, Dataset
    from glyphfold.results import Layout
    from glyphfold.study import Study

    points = points.astype(np.float32)
    classes = Categories("class", labels.astype(np.int32), tuple(map(str, range(labels.max() + 1))))
    columns = tuple(Column(str(axis + 1)) for axis in range(points.shape[1]))
    data = Dataset(points, columns, kind="positions", labels=classes, pictures=pictures)
    return Study(data, {"points": Layout("points", points)})


def markers(points: Any, labels: Any, width: float, backend: str = "egl") -> Any:
    """A canvas of stock Markers, as a short script would make it."""
    if backend == "egl":
        os.environ["EGL_PLATFORM"] = "surfaceless"
    import vispy

    vispy.use(backend)
    from vispy import scene

    canvas = scene.SceneCanvas(size=SIZE, bgcolor="white")
    view = canvas.central_widget.add_view(camera="turntable" if points.shape[1] == 3 else "panzoom")
    colors = np.random.default_rng(0).random((labels.max() + 1, 3), np.float32)[labels]
    scene.visuals.Markers(pos=points, face_color=colors, size=width, edge_width=0, parent=view.scene)
    view.camera.set_range()
    return canvas


def frame() -> None:
    """Every glyph, with shading, captions and legend, read back. Markers draw the same width."""
    from glyphfold.render import Choices
    from glyphfold.render.context import opengl
    from glyphfold.render.fonts import measure_text
    from glyphfold.render.output import new_renderer
    from glyphfold.scene.figure import Figure

    with opengl() as context:
        print(f"OpenGL: {context.renderer}")
    cases = [(name, cloud, None) for name, cloud in clouds(MILLION).items()]
    for name, cloud, width in (*cases, ("clusters, 5 px shapes", cases[0][1], 5)):
        figure = Figure(study_of(*cloud), Choices.of(size=SIZE, glyph_size=width, scale=1), measure_text)
        renderer = new_renderer()
        renderer.image(figure.scene())
        ours = timed(lambda: renderer.image(figure.scene()), 5)  # noqa: B023
        canvas = markers(*cloud, figure.panels[0].sizes().widths[0])
        canvas.render()
        show(f"A complete frame of 1,000,000: {name}", ours, "Markers", timed(canvas.render), goal=4)
        canvas.close()


def file() -> None:
    """Each in a fresh process, from points at hand to a PNG on disk, imports included."""
    with tempfile.TemporaryDirectory() as folder:
        for name, (points, labels) in clouds(MILLION).items():
            study_of(points, labels).save(Path(folder, "million.h5"), overwrite=True)
            np.savez(Path(folder, "million.npz"), points=points.astype(np.float32), labels=labels)
            ours, peer = (_child(part, folder) for part in (_render, _markers_script))
            show(f"study.render of 1,000,000 to a PNG: {name}", ours, "Markers script", peer)


def huge() -> None:
    with tempfile.TemporaryDirectory() as folder:
        points, labels = inputs.blobs(10 * MILLION, 3, apart=3, seed=9)
        study_of(points, labels).save(Path(folder, "huge.h5"))
        np.savez(
            Path(folder, "million.npz"), points=points[:MILLION].astype(np.float32), labels=labels[:MILLION]
        )
        del points, labels
        first, peer = (
            timed_process("-m", __spec__.name, p.__name__, folder) for p in (_first, _markers_first)
        )
        show(
            "10,000,000 from HDF5: process start to first picture", first, "Markers, 1,000,000", peer, goal=1
        )
        with _display() as environment:
            first, peer = (
                timed_process("-m", __spec__.name, part.__name__, folder, env=environment)
                for part in (_first_in_window, _markers_in_window)
            )
        show("The same, each in a Qt window", first, "Markers, 1,000,000", peer, goal=1)
        _show_session("10,000,000", _child(_explore_huge, folder, repeats=1))


def pictures() -> None:
    images, labels = inputs.fashion()
    study = study_of(inputs.fashion_50()[0][:, :3], labels, images)
    _show_session("70,000 pictures", timed(lambda: _explore(study), 1))


def named() -> None:
    """Both get the same positions and the same name for each row. Imports and compilation are not timed."""
    import logging

    import datamapplot
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    rng = np.random.default_rng(3)
    codes = rng.choice(40, 100_000, p=rng.dirichlet(np.full(40, 3)))
    points = (
        rng.uniform(-10, 10, (40, 2))[codes]
        + rng.normal(size=(100_000, 2)) * rng.uniform(0.2, 0.7, 40)[codes, None]
    )
    names = np.array([f"topic {code}, with a few words" for code in range(40)])
    study = study_of(points, codes)
    study.data = replace(study.data, labels=replace(study.data.labels, names=tuple(names)))

    def theirs(rows: int) -> None:
        figure = datamapplot.create_plot(points[:rows], names[codes[:rows]], use_system_fonts=True)[0]
        figure.savefig(Path(folder, "theirs.png"))
        pyplot.close(figure)

    def ours() -> None:
        study.render(Path(folder, "ours.png"), size=(1200, 1200), legend=False, axes=False)

    with tempfile.TemporaryDirectory() as folder:
        theirs(1000)
        ours()
        what = "A named map of 100,000 rows, to a PNG of 1,200 by 1,200"
        show(what, timed(ours), "datamapplot", timed(lambda: theirs(len(points)), 1), goal=20)


@contextmanager
def _display() -> Iterator[dict[str, str]]:
    """An environment with an X server of its own, where Xvfb is installed."""
    if not shutil.which("Xvfb"):
        yield dict(os.environ)
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1500x1000x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        finally:
            server.terminate()


def _show_session(what: str, run: Timed) -> None:
    found = run.result
    note = f"95th percentile {found['p95'] * 1000:.0f} ms, {found['rows']:,} rows a frame (goal 33 ms)"
    show(f"{what}: median frame while turning", Timed(found["median"], run.peak), note=note)
    show(f"{what}: filling in at rest, first time", Timed(found["fill"], run.peak))
    note = f"{'equals' if found['equal'] else 'DIFFERS FROM'} the picture drawn at once"
    show(f"{what}: filling in at rest, again", Timed(found["refill"], run.peak), note=note)
    show(f"{what}: the row under the pointer", Timed(found["pick"], run.peak))


def _explore(study: Any) -> dict[str, Any]:
    from glyphfold.render import Choices
    from glyphfold.viewer.pointer import Pointer
    from glyphfold.viewer.session import Session

    session = Session(study, Choices.of(size=SIZE))
    pointer, shown, times = Pointer(session), {}, []

    def step() -> None:
        session.step(lambda page: shown.update(pixels=page.tobytes("raw", "RGBX")))

    def rest() -> None:
        while session.busy:
            step()

    step()
    pointer.press(400, 400)
    for move in range(120):
        pointer.drag(410 + 3 * move, 400 + move / 2)
        times.append(timed(step, 1).seconds)
    found = {"median": np.median(times), "p95": np.quantile(times, 0.95), "rows": session.pacer.draft_rows}
    found["fill"] = timed(rest, 1).seconds
    pointer.drag(500, 420)
    pointer.release()
    found["refill"] = timed(rest, 1).seconds
    found["equal"] = shown["pixels"] == session.image().tobytes("raw", "RGBX")
    return found | {"pick": timed(lambda: pointer.hover(450, 400)).seconds}


def _child(part: Any, folder: str, repeats: int = 3) -> Timed:
    """`part` in a process of its own. One that returns a number of seconds is timed by that."""
    runs = [timed_process("-m", __spec__.name, part.__name__, folder, repeats=1) for _ in range(repeats)]
    runs = [replace(run, result=json.loads(run.result)) for run in runs]
    runs = [replace(run, seconds=run.result) if isinstance(run.result, float) else run for run in runs]
    return min(runs, key=lambda run: run.seconds)


def _render(folder: Path) -> float:
    import glyphfold

    study = glyphfold.open(folder / "million.h5")
    start = time.perf_counter()
    study.render(folder / "ours.png", size=SIZE)
    return time.perf_counter() - start


def _markers_script(folder: Path) -> float:
    cloud = dict(np.load(folder / "million.npz"))
    start = time.perf_counter()
    from PIL import Image

    Image.fromarray(markers(**cloud, width=2).render()).save(folder / "stock.png")
    return time.perf_counter() - start


def _markers_first(folder: Path) -> None:
    markers(**np.load(folder / "million.npz"), width=2).render()


def _first(folder: Path) -> None:
    import glyphfold
    from glyphfold.render import Choices
    from glyphfold.viewer.session import Session

    Session(glyphfold.open(folder / "huge.h5"), Choices.of(size=SIZE)).step(lambda page: page.load())


def _first_in_window(folder: Path) -> None:
    import glyphfold
    from glyphfold.viewer.session import Session

    step = Session.step
    Session.step = lambda session, show: step(session, show) or os._exit(0)
    glyphfold.open(folder / "huge.h5").view(size=SIZE)


def _markers_in_window(folder: Path) -> None:
    canvas = markers(**np.load(folder / "million.npz"), width=2, backend="pyside6")
    canvas.events.draw.connect(
        lambda _: canvas.context.finish() or canvas.context.flush_commands() or os._exit(0), position="last"
    )
    canvas.show()
    canvas.app.run()


def _explore_huge(folder: Path) -> dict[str, Any]:
    import glyphfold

    return _explore(glyphfold.open(folder / "huge.h5"))


if __name__ == "__main__":
    names = sys.argv[1:] or [
        "pictures",
        "named",
        "file",
        "huge",
        "frame",
    ]  # Markers keep their memory, so they come last
    if names[0].startswith("_"):
        print(json.dumps(globals()[names[0]](Path(names[1]))))
    else:
        for name in names:
            globals()[name]()
