"""The choices applied to one layout's rows: which channel plays which role, and each code's look."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError, unknown_name
from glyphfold.scene import palette
from glyphfold.scene.channels import Channel, Channels
from glyphfold.scene.choices import Choices
from glyphfold.scene.shapes import SHAPES

SIZES = (0.55, 1.9)
"""The smallest and largest glyph under `size_by`, against the usual one."""
PLAIN, SHELL, RING = range(3)
"""A glyph's outline."""
FRONT, RAISED, USUAL, FADED = range(4)
"""A glyph's layer. Each lies on top of those after it."""


@dataclass(frozen=True)
class Key:
    """A channel and the look of each code. Entry 0 is for the code −1."""

    channel: Channel
    colors: Array
    """uint8 RGB."""
    shapes: Array
    shown: Array
    tokens: tuple[str, ...]
    """What `hide` and `only` call each category."""

    def table(self) -> Array:
        """As the shader reads it: RGB, then 0 for hidden or 1 more than the shape."""
        return np.column_stack([self.colors, (self.shapes + 1) * self.shown]).astype(np.uint8)


class Style:
    """Plain data, once made.

    `keys` are by role: color, and maybe shape, class and mistake. A row is drawn if each shows it.
    `channels` has their channels, and may have size and emphasis, whose code is the outline + 3 × the layer.
    """

    def __init__(
        self, source: Channels, layout: str, beside: Sequence[str], choices: Choices, selected: Channel | None
    ) -> None:
        data = source.data
        self.choices, self.classes = choices, source.classes
        self.theme = palette.DARK if choices.dark else palette.LIGHT
        self.glyph = _glyph(source, choices)

        def channel(name: str | None, default: Channel | None, banded: bool = False) -> Channel | None:
            return default if name is None else source.get(name, layout, beside, banded)

        usual = source.classes or source.predicted
        color = channel(choices.color, channel(data.color_scale, usual)) or source.plain
        shape = channel(choices.shape, usual, banded=True)
        self.keys = {"color": self._key(color, shaped=shape is color)}
        if shape and shape is not color:
            self.keys["shape"] = self._key(shape, shaped=True)
            self.keys["shape"].shapes[0] = len(SHAPES) - 1  # no grey sets these rows apart
        if source.classes and source.classes not in (color, shape):
            self.keys["class"] = self._key(source.classes, shaped=False)
        self._hide()
        if choices.errors_only and source.mistakes is None:
            raise InputError("Showing errors needs both true classes and predictions or probabilities.")
        if source.mistakes and (choices.rings or choices.errors_only):
            self.keys["mistake"] = self._rings(source.mistakes, by_class=color is source.classes)
        self.ringed = "mistake" in self.keys and choices.rings
        shell = source.shell(layout) if choices.shell else None
        others = {
            "size": channel(choices.size_by, None),
            "emphasis": _emphasis(shell, source.mistakes if self.ringed else None, selected),
        }
        self.channels = {role: key.channel for role, key in self.keys.items()}
        self.channels |= {role: found for role, found in others.items() if found}
        on_a_scale = color.categories is None and color is not source.plain
        self.shading = choices.shading * (0.35 if on_a_scale else 1)  # or it would belie the colour bar

    def visible(self, rows: Array) -> Array:
        """Whether each of these rows is drawn."""
        shown = np.ones(len(rows), bool)
        for key in self.keys.values():
            if not key.shown.all():
                shown &= key.shown[key.channel.codes[rows] + 1]
        return shown

    def colors(self, rows: Array) -> Array:
        """These rows' colours."""
        key = self.keys["color"]
        return np.asarray(key.colors[key.channel.codes[rows] + 1])

    def outlines(self, rows: Array) -> Array:
        """`PLAIN`, `SHELL` or `RING` for each of these rows."""
        emphasis = self.channels.get("emphasis")
        return np.asarray(emphasis.codes[rows] % 3) if emphasis else np.full(len(rows), PLAIN)

    def layers(self, rows: Array) -> Array:
        """From `FRONT` to `FADED` for each of these rows."""
        emphasis = self.channels.get("emphasis")
        return np.asarray(emphasis.codes[rows] // 3) if emphasis else np.full(len(rows), USUAL)

    def factors(self, rows: Array) -> Array:
        """How much wider than usual each of these rows' glyphs is."""
        size = self.channels.get("size")
        return (
            np.interp(size.codes[rows], (0, max(1, size.levels - 1)), SIZES) if size else np.ones(len(rows))
        )

    def _key(self, channel: Channel, shaped: bool) -> Key:
        count, continuous = channel.levels, channel.categories is None
        colors = (
            self._colors(count, continuous) if channel.title else np.tile(self._colors(1, False), (count, 1))
        )
        shapes = np.r_[0, np.arange(count) % len(SHAPES)] * shaped
        names = channel.categories.names if channel.categories else ()
        tokens = names if channel is self.classes else tuple(f"{channel.title}={name}" for name in names)
        colors = (np.vstack([palette.UNLABELLED, colors]) * 255).round().astype(np.uint8)
        return Key(channel, colors, shapes, np.ones(count + 1, bool), tokens)

    def _colors(self, count: int, continuous: bool) -> Array:
        if self.choices.palette or continuous:
            return palette.named_colors(self.choices.palette or ("viridis",), count, continuous)
        colors = palette.class_colors(count)
        return palette.on_dark(colors) if self.choices.dark else colors

    def _rings(self, mistakes: Channel, by_class: bool) -> Key:
        key = self._key(mistakes, shaped=False)
        known = self.keys["color"].colors
        if by_class:
            key.colors[: len(known)] = known
        else:
            key.colors[:] = self.theme.ink
        key.shown[0] = not self.choices.errors_only
        return key

    def _hide(self) -> None:
        hide, only = set(self.choices.hide), set(self.choices.only)
        if not hide | only:
            return
        known = [token for key in self.keys.values() for token in key.tokens]
        for token in sorted((hide | only).difference(known)):
            raise unknown_name("class", token, known)
        for key in self.keys.values():
            if only.intersection(key.tokens):
                key.shown[:] = [False, *(token in only for token in key.tokens)]
            if hide.intersection(key.tokens):
                key.shown[1:] &= [token not in hide for token in key.tokens]


def _emphasis(shell: Channel | None, mistakes: Channel | None, selected: Channel | None) -> Channel | None:
    if not (any_of := shell or mistakes or selected):
        return None
    outlines = np.full(len(any_of.codes), PLAIN, np.int8)
    if shell:
        outlines[shell.codes > 0] = SHELL
    if mistakes:
        outlines[mistakes.codes >= 0] = RING
    layers = np.int8(USUAL) - (outlines != PLAIN)
    if selected:
        layers = np.where(selected.codes, layers - 1, np.int8(FADED))
    return Channel("emphasis", outlines + 3 * layers)


def _glyph(source: Channels, choices: Choices) -> str:
    data = source.data
    if choices.glyph == "picture" and data.pictures is None:
        raise InputError("This study has no pictures to draw. Give them when the data is loaded.")
    if choices.glyph == "text" and data.row_names is None:
        raise InputError("This study's rows have no names to draw. Load data that has a column of names.")
    if choices.glyph or data.pictures is not None:
        return choices.glyph or "picture"
    names = () if data.row_names is None or data.labels else data.row_names[:100]
    words = sum(not any(map(str.isdigit, str(name))) for name in names)  # as against serial numbers
    return "text" if words > len(names) / 2 else "shape"
