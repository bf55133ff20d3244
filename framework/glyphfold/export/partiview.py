"""Files for the Partiview viewer, after its manual (doc/partiview.sgml in github.com/embeepea/partiview)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset, grouped
from glyphfold.errors import InputError
from glyphfold.export.tabular import per_row_scores
from glyphfold.results import Layout, Results
from glyphfold.results.merging import free_name
from glyphfold.results.ranking import best_first
from glyphfold.results.tables import arrow_strings, encodable, formatted_in_blocks, row_details
from glyphfold.runtime.files import check_suffix, check_writable, reporting_failure, writing, writing_folder
from glyphfold.scene.channels import Channels
from glyphfold.scene.palette import UNLABELLED, class_colors, named_colors

_MOST_FIELDS = 29
# A line break would start a command, and Partiview puts the environment's values in place of $NAME.
_UNSAFE = r"[\x00-\x1f\x7f$]"


def to_partiview(results: Results, path: Path, layout: Layout | None, overwrite: bool) -> Path:
    """`path` is a folder for the files, or the .cf or .speck file that the others lie beside."""
    layout = layout or results.layout(best_first(results)[0])
    folder, stem = _destination(path, layout)
    files, album = dict(_Groups(results, layout, stem).files()), folder / f"{stem}-pictures"
    rule: dict[str, Any] = {"overwrite": overwrite, "source": results.data.source}
    with ExitStack() as together:  # nothing is replaced until all is written
        temporary = {name: together.enter_context(writing(folder / name, **rule)) for name in files}
        if (pictures := results.data.pictures) is not None:
            _write_pictures(pictures, together.enter_context(writing_folder(album, overwrite=overwrite)))
        for name, pieces in files.items():
            with temporary[name].open("wb") as stream:
                for piece in chain(["# Written by Glyphfold"], pieces):
                    stream.write(f"{encodable(piece)}\n".encode() if isinstance(piece, str) else piece)
    return folder / f"{stem}.cf"


class _Groups:
    """One layout as Partiview's groups: points, class names, row names and links."""

    def __init__(self, results: Results, layout: Layout, stem: str) -> None:
        self.results, self.data, self.layout, self.stem = results, results.data, layout, stem
        self.channels = Channels(results)
        sample = np.asarray(layout.positions[:: 1 + len(self.data) // 100_000, :3], float)
        middle = np.median(sample, axis=0)
        self.radius = float(np.quantile(np.linalg.norm(sample - middle, axis=1), 0.99)) or 1.0
        # Partiview keeps seven digits, which a distant origin would use up.
        self.origin = middle if np.abs(middle).max() > 1000 * self.radius else None
        self.middle = np.concatenate(self._axes(middle[None]))
        self.codes = self.data.labels.codes if self.data.labels else np.full(len(self.data), -1, np.int8)

    def files(self) -> Iterator[tuple[str, Iterable[Any]]]:
        """Each file's name, and its lines as strings or its blocks of lines as bytes."""
        data, groups = self.data, []
        yield f"{self.stem}.speck", self._points()
        yield f"{self.stem}.cmap", self._colours()
        if centres := dict(self.layout.centres or self._class_middles()):
            groups.append(("classes", 0.06, True))
            yield (
                f"{self.stem}-classes.speck",
                self._labels(np.array([*centres.values()]), np.array([*centres], object)),
            )
        if data.row_names is not None:
            groups.append(("names", 0.02, not centres and len(data) <= 1000))
            yield f"{self.stem}-names.speck", self._labels(self.layout.positions, data.row_names)
        if (links := self.channels.detail("links", self.layout.name)) is not None and len(links):
            groups.append(("links", 0, False))
            yield f"{self.stem}-links.speck", self._links(links)
        yield f"{self.stem}.cf", self._commands(groups)

    def _commands(self, groups: list[tuple[str, float, bool]]) -> Iterator[str]:
        data, stem, radius = self.data, self.stem, self.radius
        yield f"# In this folder, run: partiview {stem}.cf"
        if self.origin is not None:
            yield f"# The origin was moved to {' '.join(map(str, self.origin))}"
        yield from ("object g1=points", f"include {stem}.speck", f"eval cmap {stem}.cmap")
        scale = self._scale()
        yield (  # with no range, Partiview would add the lowest class's number to every class's
            f"eval color class exact 0 {max(1, len(_palette(data)))}"
            if scale is None
            else f"eval color scale {np.nanmin(scale)} {np.nanmax(scale)}"
        )
        size = radius * np.clip(0.4 / np.sqrt(len(data)), 0.0005, 0.02) * (1 if data.pictures is None else 3)
        yield from (
            "eval lum const 1",
            "eval points off",
            "eval polygons on",
            "eval alpha 1",
            "eval polymin 0",
        )
        yield from ("eval polylumvar size", f"eval polysize {size:.6g}")
        yield "eval polysides 11" if data.pictures is None else "eval polysides 4\neval texture on"
        for number, (name, height, shown) in enumerate(groups, 2):
            yield from (f"object g{number}={name}", f"include {stem}-{name}.speck", f"eval cmap {stem}.cmap")
            if height:
                yield from (f"eval labelsize {height * radius:.6g}", "eval laxes off", "eval labels on")
            yield "eval on" if shown else "eval off"
        x, y, z = self.middle
        yield from ("object g1", "eval fov 45", f"eval center {x:.7g} {y:.7g} {z:.7g} {radius / 20:.6g}")
        yield f"eval clip {radius / 100:.6g} {radius * 100:.6g}"
        yield f"eval jump {x:.7g} {y:.7g} {z + 3 * radius:.7g} 0 0 0"

    def _points(self) -> Iterator[Any]:
        data, fields = self.data, dict[str, Array]()
        for name, values in islice(self._fields(), _MOST_FIELDS):
            word = _word(name)[:19]  # all that Partiview reads
            fields[free_name(word[:16] if word in fields else word, fields)] = values
        yield from (f"datavar {index} {name}" for index, name in enumerate(fields))
        if classes := data.predictions or data.labels:
            yield from (f"# class {code} is {_plain(name)}" for code, name in enumerate(classes.names, 1))
        for title, column in self._metadata():
            if isinstance(column, Categories):
                yield from (f"# {_plain(title)} {i} is {_plain(n)}" for i, n in enumerate(column.names, 1))
        if data.pictures is not None:
            yield f"texturevar {list(fields).index('picture')}"
            blend = "-M" if data.pictures.ndim == 3 else "-D"  # grey pictures take their class's colour
            for row in range(1, len(data) + 1):
                yield f"texture {blend} -O {row} {self.stem}-pictures/{_picture_name(data.pictures, row)}"

        def lines(rows: slice) -> Any:
            title = [] if data.row_names is None else ["#", _text(data.row_names[rows])]
            return _lines(
                *self._axes(self.layout.positions[rows]), *(f[rows] for f in fields.values()), *title
            )

        yield from formatted_in_blocks(lines, len(data), 3 + len(fields))

    def _fields(self) -> Iterator[tuple[str, Array]]:
        data = self.data
        yield "class", self.codes + 1
        yield "row", np.arange(len(data))
        yield "size", np.ones(len(data), np.int8)
        if data.pictures is not None:
            yield "picture", np.arange(1, len(data) + 1)
        if data.predictions is not None:
            yield "predicted", data.predictions.codes + 1
            wrong = self.channels.wrong
            yield "error", np.zeros(len(data), np.int8) if wrong is None else wrong.astype(np.int8)
        if (scale := self._scale()) is not None:  # below the range, a row takes the first colour, grey
            yield (
                "scale",
                np.nan_to_num(scale, nan=np.nanmin(scale) - (np.nanmax(scale) - np.nanmin(scale)) - 1),
            )
        for name, values in per_row_scores(self.results, self.layout):
            if np.isfinite(values).all():  # the format has no word for a gap
                yield name, values
        for name, column in self._metadata():
            if isinstance(column, Categories):
                yield name, column.codes + 1
            elif column.dtype.kind == "f" and np.isfinite(column).all():
                yield name, column

    def _metadata(self) -> Iterator[tuple[str, Array | Categories]]:
        shown = (self.data.labels, self.data.predictions)
        for name, column in row_details(self.data):
            if name != self.data.color_scale and not any(column is classes for classes in shown):
                yield name, column

    def _scale(self) -> Array | None:
        return (
            None if self.data.color_scale is None else np.asarray(self.data.attributes[self.data.color_scale])
        )

    def _colours(self) -> Iterator[str]:
        colours = [UNLABELLED, *_palette(self.data)]
        yield str(len(colours))
        yield from (f"{red:.4f} {green:.4f} {blue:.4f} 1" for red, green, blue in colours)

    def _class_middles(self) -> Iterator[tuple[str, Array]]:
        if self.data.labels is not None:
            names = self.data.labels.names
            for name, rows in zip(names, grouped(self.codes + 1, len(names) + 1)[1:], strict=True):
                if len(rows):
                    yield name, np.median(self.layout.positions[rows[:: 1 + len(rows) // 10_000]], axis=0)

    def _labels(self, positions: Array, names: Array) -> Iterator[Any]:
        import pyarrow.compute as pc

        def lines(rows: slice) -> Any:
            words = pc.replace_substring_regex(_text(names[rows]), r"""([\\"'#])""", r"\\\1")
            return _lines(*self._axes(positions[rows]), "text -size 1", words)

        return formatted_in_blocks(lines, len(names), 4)

    def _links(self, links: Array) -> Iterator[Any]:
        def lines(rows: slice) -> Any:
            start, end = (self._axes(self.layout.positions[ends]) for ends in links[rows].T)
            return _lines(
                "mesh -s wire -c", self.codes[links[rows, 0]] + 1, "{\n1 2\n", *start, "\n", *end, "\n}"
            )

        return formatted_in_blocks(lines, len(links), 7)

    def _axes(self, positions: Array) -> list[Array]:
        """x, y and z, with zeros for an axis that the layout lacks."""
        shown = positions[:, :3] if self.origin is None else positions[:, :3] - self.origin
        return [*shown.astype(np.float32).T, *np.zeros((3 - shown.shape[1], len(shown)), np.float32)]


def _palette(data: Dataset) -> Array:
    if data.color_scale is not None:
        return named_colors(["viridis"], 255, continuous=True)
    classes = data.predictions or data.labels
    if classes is None:
        return np.empty((0, 3))
    if data.labels and len(data.labels.colors) == len(classes.names):
        return np.array([[int(code[i : i + 2], 16) / 255 for i in (1, 3, 5)] for code in data.labels.colors])
    return class_colors(len(classes.names))


def _destination(path: Path, layout: Layout) -> tuple[Path, str]:
    if path.suffix in (".cf", ".speck"):
        if _word(path.stem) != path.stem:
            raise InputError(
                f"Partiview cannot include a file called {path.name!r}. Use plain letters and digits."
            )
        return path.parent, path.stem
    if path.exists() and not path.is_dir():
        raise InputError(
            f"{path} is a file, and Partiview needs several. Give a folder, or a name ending in .cf."
        )
    if not path.exists():
        check_suffix(path, (".cf", ".speck"))
        with reporting_failure(path):
            check_writable(path).mkdir()
    return path, _word(layout.name)[:80]


def _write_pictures(pictures: Array, folder: Path) -> None:
    """Binary PNM. Partiview stretches a texture over a square, and OpenGL wants rows of 4n bytes."""
    height, width = pictures.shape[1:3]
    side = -(-max(height, width) // 4) * 4
    top, left = (side - height) // 2, (side - width) // 2
    header = f"{'P5' if pictures.ndim == 3 else 'P6'}\n{side} {side}\n255\n".encode()
    square = np.zeros((side, side, *pictures.shape[3:]), np.uint8)
    for row, picture in enumerate(pictures, 1):
        square[top : top + height, left : left + width] = picture
        (folder / _picture_name(pictures, row)).write_bytes(header + square.tobytes())


def _picture_name(pictures: Array, row: int) -> str:
    return f"{row}.pgm" if pictures.ndim == 3 else f"{row}.ppm"


def _lines(*columns: Any) -> Any:
    """A line for each row, as bytes. A column is numbers, Arrow strings, or one string for all rows."""
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = (pa.array(c).cast(pa.string()) if isinstance(c, np.ndarray) else c for c in columns)
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, " "), "", "\n")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _text(names: Array) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    words = arrow_strings(names.astype(object)).cast(pa.string()).fill_null("")
    return pc.replace_substring_regex(pc.utf8_slice_codeunits(words, 0, 200), _UNSAFE, "_")


def _plain(name: str) -> str:
    return re.sub(_UNSAFE, "_", name[:200])


def _word(name: str) -> str:
    return re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", name) or "_"
