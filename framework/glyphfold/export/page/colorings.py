"""The entries of a page's colour menu: the scene's style for each, in light and in dark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glyphfold.dataset import Categories
from glyphfold.export.page.columns import column_names
from glyphfold.export.page.packing import Json, Packer
from glyphfold.export.page.rows import HeldRows
from glyphfold.scene import palette
from glyphfold.scene.channels import Channel, Channels
from glyphfold.scene.choices import Choices, RowValues
from glyphfold.scene.style import HIDDEN, Key, Style

MODES = {"light": False, "dark": True}
SCORES = "Scores of each row"
_MOST_INKED = 300


def css(color: Sequence[int]) -> str:
    return "#" + bytes(color).hex()


def color_name(color: str | RowValues) -> str:
    return color if isinstance(color, str) else color.name


class Colorings:
    """`keys` collects every key of the styles that were packed, each once."""

    def __init__(
        self, channels: Channels, choices: Choices, opening: str, held: HeldRows, packer: Packer
    ) -> None:
        self._channels, self._opening, self._held, self._packer = channels, opening, held, packer
        # The page hides and fades rows itself.
        self._choices = replace(choices, hide=(), only=(), errors_only=False, cell=(), select=(), dark=False)
        self.keys: list[Json] = []
        self._places: dict[tuple[object, ...], int] = {}
        self._codes: dict[Channel, tuple[Json, list[int]]] = {}

    def menu(self, columns: Sequence[str], layouts: Sequence[str], with_regions: bool) -> list[Json]:
        """The classes, the regions, these columns, and the scores that have a value for each row."""
        channels, choices = self._channels, self._choices
        classes = [channels.classes.title] if channels.classes else []
        first = [
            *classes,
            *["predicted"] * bool(channels.predicted),
            *channels.region_names * with_regions,
            "none",
        ]
        given = [color for color in choices.color if isinstance(color, RowValues)]
        taken = {*column_names(channels.data), *first, *channels.region_names}
        groups: dict[str, Sequence[str | RowValues]] = {
            "": first,
            "Columns": [*given, *(name for name in columns if name not in first)],
            SCORES: [name for name in channels.names() if name not in taken],
        }
        found = []
        for group, colors in groups.items():
            for color in colors:
                own = group == SCORES or color in channels.region_names
                varies = own or choices.shell or choices.shape or choices.size_by
                styles = [self._packed(color, layout) for layout in layouts[: None if varies else 1]]
                same = all(style == styles[0] for style in styles)
                title = self.keys[styles[0]["keys"]["color"]]["title"] or color_name(color)
                entry = {"name": color_name(color), "title": title, "group": group, "perLayout": own}
                found.append(entry | {"styles": styles[:1] if same else styles})
        return found

    def style(self, color: str | RowValues, layout: str, **changes: Any) -> Style:
        """A scale or palette that the user gave is for the colouring that the page opens on."""
        choices = replace(self._choices, color=(color,), **changes)
        if color_name(color) != self._opening:
            choices = replace(choices, color_scale=None, color_range=(), palette=())
        return Style(self._channels, layout, [layout], choices, None)

    def categories(self) -> dict[str, Categories]:
        """Those of the packed keys that are the same in every layout, by the name of their codes' array."""
        channels = self._channels
        return {
            packed["id"]: channel.categories
            for channel, (packed, _) in self._codes.items()
            if channel.categories and channel.levels > 1 and channel is not channels.mistakes
            if not channel.per_layout and channel.title not in channels.region_names
        }

    def _packed(self, color: str | RowValues, layout: str) -> Json:
        styles = {mode: self.style(color, layout, dark=dark) for mode, dark in MODES.items()}
        light = styles["light"]
        keys = {}
        for role, channel in light.channels.items():
            levels = 3 * (HIDDEN + 1) if role == "emphasis" else channel.levels
            keys[role] = self._place(channel, levels, {m: s.keys.get(role) for m, s in styles.items()})
        if "mistake" not in keys and (mistakes := self._channels.mistakes):  # for showing errors only
            keys["mistake"] = self._place(mistakes, mistakes.levels, dict.fromkeys(MODES))
        return {
            "keys": keys,
            "ringed": light.ringed,
            "shell": light.choices.shell,
            "shading": light.shading,
            "limits": {mode: {"fog": style.fog, "darkest": style.darkest} for mode, style in styles.items()},
        }

    def _place(self, channel: Channel, levels: int, keys: dict[str, Key | None]) -> int:
        packer, key = self._packer, keys["light"]
        if channel not in self._codes:
            codes = self._held.take(channel.codes) + 1
            self._codes[channel] = packer.codes(codes), np.bincount(codes, minlength=levels + 1).tolist()
        packed_codes, counts = self._codes[channel]
        blank = np.zeros((levels + 1, 3), np.uint8)
        colors = {mode: packer.numbers(one.colors if one else blank) for mode, one in keys.items()}
        shapes = packer.codes(key.shapes if key else blank[:, 0])
        arrays = (part["id"] for part in (packed_codes, shapes, *colors.values()))
        identity = (
            channel is self._channels.predicted,
            channel.title,
            channel.categories and channel.categories.names,
            channel.scale,
            *arrays,
        )
        if identity not in self._places:
            self._places[identity] = len(self.keys)
            self.keys.append(
                {
                    "title": "predicted" if channel is self._channels.predicted else channel.title,
                    "isLabel": channel is self._channels.classes,
                    "codes": packed_codes,
                    "colors": colors,
                    "shapes": shapes,
                    "entries": self._entries(channel, counts, keys),
                    "scale": channel.scale and packer.texts(channel.spelt(np.linspace(0, 1, levels))),
                }
            )
        return self._places[identity]

    def _entries(self, channel: Channel, counts: list[int], keys: dict[str, Key | None]) -> list[Json]:
        if channel is self._channels.mistakes or not (channel.categories or channel.scale):
            return []
        key, entries = keys["light"], list[Json]()
        for code, name in enumerate(channel.categories.names if channel.categories else (), 1):
            if counts[code]:
                token = key.tokens[code - 1] if key else None
                entries.append({"code": code, "name": name, "token": token, "count": counts[code]})
        if key and len(entries) <= _MOST_INKED:
            themes = {"light": palette.LIGHT, "dark": palette.DARK}
            for entry in entries:
                own = {mode: tuple(one.colors[entry["code"]].tolist()) for mode, one in keys.items() if one}
                entry["ink"] = {
                    mode: css(palette.legible(color, themes[mode])) for mode, color in own.items()
                }
        if counts[0]:
            name = "no label" if channel is self._channels.classes else "no value"
            entries.append({"code": 0, "name": name, "token": None, "count": counts[0]})
        return entries
