"""The choices applied to one layout's rows: which channel plays which role, and how each code is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError, unknown_name
from glyphfold.scene import palette
from glyphfold.scene.channels import Channel, Channels
from glyphfold.scene.choices import Choices
from glyphfold.scene.regions import ISLAND, REGION, RegionMap
from glyphfold.scene.shapes import SHAPES

SIZES = (0.55, 1.9)
"""The smallest and largest glyph under `size_by`, against the usual one."""
PLAIN, SHELL, RING = range(3)
"""A glyph's outline."""
FRONT, RAISED, USUAL, FADED, HIDDEN = range(5)
"""A glyph's layer. Each lies on top of those after it. A faded glyph has the theme's `faded` grey."""
_MOST_SHAPED = 20_000
"""More rows are drawn too small for a legend of shapes to help."""


@dataclass(frozen=True)
class Key:
    """A channel and how each code is drawn. Entry 0 is for the code −1."""

    channel: Channel
    colors: Array
    """uint8 RGB."""
    shapes: Array
    shown: Array
    faded: Array
    tokens: tuple[str, ...]
    """What `hide` and `only` call each category."""

    def table(self) -> Array:
        """As the shader reads it: RGB, then 0 for hidden or 1 more than the shape."""
        return np.column_stack([self.colors, (self.shapes + 1) * self.shown]).astype(np.uint8)


class Style:
    """Plain data, once made. It takes the first of the choices' colours.

    `keys` are by role: color, and maybe shape, class and mistake. A row is drawn if each shows it.
    `channels` has their channels, and may have size and emphasis, whose code is the outline + 3 × the layer.
    """

    def __init__(
        self, source: Channels, layout: str, beside: Sequence[str], choices: Choices, selected: Channel | None
    ) -> None:
        self.choices, self.classes = choices, source.classes
        self.theme = palette.DARK if choices.dark else palette.LIGHT
        self.glyph = _glyph(source, choices)
        usual = source.classes or source.predicted
        self.regions = _regions(source, beside[0], choices, self.glyph)
        """The regions of the first panel's layout, where they are coloured or named."""
        color = self._color(source, layout, beside)
        if choices.shape is not None:
            shape = source.get(choices.shape, layout, beside, banded=True, level=choices.level)
        else:
            legible = usual and usual.levels < len(SHAPES) and len(source.data) <= _MOST_SHAPED
            shape = usual if usual is color or (legible and self.glyph == "shape") else None
        self.keys = {"color": self._key(color, shaped=shape is color)}
        if shape and shape is not color:
            self.keys["shape"] = self._shape_key(shape)
        if source.classes and source.classes not in (color, shape):
            self.keys["class"] = self._key(source.classes, shaped=False)
        if choices.errors_only and source.mistakes is None:
            raise InputError("Showing errors needs both true classes and predictions or probabilities.")
        faded, hidden = self._filter(source, layout, beside)
        if selected:
            faded.append(~selected.codes)
        if source.mistakes and (choices.rings or choices.errors_only):
            self.keys["mistake"] = self._rings(source.mistakes, by_class=color is source.classes)
        self.ringed = "mistake" in self.keys and choices.rings
        self.channels = {role: key.channel for role, key in self.keys.items()}
        if choices.size_by and (size := source.get(choices.size_by, layout, beside, level=choices.level)):
            self.channels["size"] = size
        if emphasis := self._emphasis(source, layout, faded, hidden):
            self.channels["emphasis"] = emphasis
        self.shading = choices.shading * (0.35 if color.scale else 1)  # or it would belie the colour bar
        colors = self.keys["color"].colors[1:][color.categories.counts > 0] if color.categories else None
        paler, darker = (1, 1) if colors is None else palette.shading_limits(colors / 255, self.theme)
        fog = min(0.4, paler) * self.shading
        self.fog = (0.4, fog / 2) if self.glyph == "text" else (0, fog)
        """How far every row fades towards the paper, and how much more the furthest of a 3D layout does."""
        self.darkest = min(1, darker * max(1, choices.shading))
        """Shading mixes no more black than this into a row."""

    def visible(self, rows: Array) -> Array:
        """Whether each of these rows is drawn."""
        shown = self.layers(rows) != HIDDEN
        for key in self.keys.values():
            if not key.shown.all():
                shown &= key.shown[key.channel.codes[rows] + 1]
        return np.asarray(shown)

    def in_color(self, rows: Array) -> Array:
        """Whether each of these rows is drawn, and not in grey."""
        return np.asarray(self.visible(rows) & (self.layers(rows) != FADED))

    def colors(self, rows: Array, role: str = "color") -> Array:
        """These rows' colours, or their rings'."""
        key = self.keys[role]
        return np.asarray(key.colors[key.channel.codes[rows] + 1])

    def shapes(self, rows: Array) -> Array:
        """These rows' places in `SHAPES`."""
        key = self.keys.get("shape", self.keys["color"])
        return np.asarray(key.shapes[key.channel.codes[rows] + 1])

    def outlines(self, rows: Array) -> Array:
        """`PLAIN`, `SHELL` or `RING` for each of these rows."""
        emphasis = self.channels.get("emphasis")
        return np.asarray(emphasis.codes[rows] % 3) if emphasis else np.full(len(rows), PLAIN)

    def layers(self, rows: Array) -> Array:
        """From `FRONT` to `HIDDEN` for each of these rows."""
        emphasis = self.channels.get("emphasis")
        return np.asarray(emphasis.codes[rows] // 3) if emphasis else np.full(len(rows), USUAL)

    def factors(self, rows: Array) -> Array:
        """How much wider than usual each of these rows' glyphs is."""
        if size := self.channels.get("size"):
            return np.asarray(np.interp(size.codes[rows], (0, max(1, size.levels - 1)), SIZES))
        return np.ones(len(rows))

    def _color(self, source: Channels, layout: str, beside: Sequence[str]) -> Channel:
        choices = self.choices
        name = choices.color[0] if choices.color else source.data.color_scale
        if name is None and (usual := source.classes or source.predicted):
            return usual
        if name is None and self.regions and (self.regions.named or len(self.regions.islands.names) > 1):
            name = REGION if self.regions.named else ISLAND  # clumps that nothing sets apart may not be real
        if name is None:
            return source.plain
        scale = choices.color_scale, choices.color_range
        return source.get(name, layout, beside, level=choices.level, scale=scale) or source.plain

    def _key(self, channel: Channel, shaped: bool) -> Key:
        count = channel.levels
        colors = self._colors(channel, shaped) if channel.title else np.tile(self._colors(None), (count, 1))
        shapes = np.r_[0, np.arange(count) % len(SHAPES)] * shaped
        names = channel.categories.names if channel.categories else ()
        tokens = names if channel is self.classes else tuple(f"{channel.title}={name}" for name in names)
        colors = (np.vstack([palette.UNLABELLED, colors]) * 255).round().astype(np.uint8)
        return Key(channel, colors, shapes, np.ones(count + 1, bool), np.zeros(count + 1, bool), tokens)

    def _shape_key(self, channel: Channel) -> Key:
        """Categories past the last shape share it, with the rows that have no category."""
        key = self._key(channel, shaped=True)
        key.shapes[0] = key.shapes[len(SHAPES) :] = len(SHAPES) - 1
        return key

    def _colors(self, channel: Channel | None, shaped: bool = False) -> Array:
        count, given = channel.levels if channel else 1, self.choices.palette
        if channel and channel.scale:
            return palette.named_colors(given or ("viridis",), count, continuous=True)
        if given:
            colors = palette.named_colors(given, count, continuous=False)
            return colors if shaped and count <= len(SHAPES) else palette.without_repeats(colors)
        own = channel.categories.colors if channel and channel.categories else ()
        colors = palette.without_repeats(palette.from_hex(own)) if own else palette.class_colors(count)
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

    def _filter(
        self, source: Channels, layout: str, beside: Sequence[str]
    ) -> tuple[list[Array], list[Array]]:
        """Mark what `only` and `hide` name in the keys. Returns masks of rows to fade, and to hide too."""
        labels = source.data.labels
        classes = {f"{labels.name}={name}": name for name in labels.names} if labels else {}
        hide, only = ({classes.get(t, t) for t in given} for given in (self.choices.hide, self.choices.only))
        keys, others = list(self.keys.values()), list[Key]()
        for token in sorted(hide | only):
            if not any(token in key.tokens for key in keys + others):
                column = next((name for name in source.names() if token.startswith(f"{name}=")), "none")
                channel = source.get(column, layout, beside, level=self.choices.level)
                others += [self._key(channel, shaped=False)] if channel else []
                if token not in (known := [token for key in keys + others for token in key.tokens]):
                    raise unknown_name("class", token, dict.fromkeys(known))
        for key in keys + others:
            if only.intersection(key.tokens):
                key.faded[:] = [True, *(token not in only for token in key.tokens)]
            if hide.intersection(key.tokens):
                key.shown[1:] = [token not in hide for token in key.tokens]
        faded = [key.faded[key.channel.codes + 1] for key in keys + others if key.faded.any()]
        return faded, [~key.shown[key.channel.codes + 1] for key in others if not key.shown.all()]

    def _emphasis(
        self, source: Channels, layout: str, faded: list[Array], hidden: list[Array]
    ) -> Channel | None:
        shell = source.detail("shell", layout) if self.choices.shell else None
        if shell is None and not (self.ringed or faded or hidden):
            return None
        outlines, layers = (np.full(len(source.data), code, np.int8) for code in (PLAIN, USUAL))
        if shell is not None:
            outlines[shell > 0], layers[shell > 0] = SHELL, RAISED
        if self.ringed:
            outlines[source.wrong] = RING
            layers[source.rare_errors] = RAISED
        for rows in faded:
            outlines[rows], layers[rows] = PLAIN, FADED
        for rows in hidden:
            layers[rows] = HIDDEN
        return source.reused(layout, Channel("emphasis", outlines + 3 * layers))


def _regions(source: Channels, layout: str, choices: Choices, glyph: str) -> RegionMap | None:
    data = source.data
    if choices.names == "regions" or any(name in source.region_names for name in choices.color):
        return source.regions(layout, choices.level)
    unlabelled = not (data.labels or data.predictions or data.color_scale)
    if choices.names is None and unlabelled and glyph == "shape":
        return source.regions_unasked(layout, choices.level)
    return None


def _glyph(source: Channels, choices: Choices) -> str:
    data = source.data
    if choices.glyph == "picture" and data.pictures is None:
        raise InputError("This study has no pictures to draw. Give them when the data is loaded.")
    if choices.glyph == "text" and data.row_names is None:
        raise InputError("This study's rows have no names to draw. Load data that has a column of names.")
    if choices.glyph or data.pictures is not None:
        return choices.glyph or "picture"
    if data.row_names is None or data.labels or choices.names == "regions":
        return "shape"
    names = data.row_names[:100]
    words = sum(not any(map(str.isdigit, str(name))) and len(str(name).split()) < 4 for name in names)
    return "text" if words > len(names) / 2 else "shape"  # serial numbers and sentences are not written
