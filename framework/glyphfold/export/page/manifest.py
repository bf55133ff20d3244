"""Everything that a page holds, gathered from the scene and the analysis. `web/types.js` describes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property

from PIL.Image import Image

from glyphfold import render
from glyphfold.errors import listed
from glyphfold.export.page import findings, layouts, words
from glyphfold.export.page.colorings import SCORES, Colorings, css
from glyphfold.export.page.columns import columns_drawn, packed_columns, page_columns
from glyphfold.export.page.packing import Json, Packer
from glyphfold.export.page.pictures import packed_pictures, tile_size
from glyphfold.export.page.rows import HeldRows
from glyphfold.export.page.view import view_of
from glyphfold.results import Results, ranking
from glyphfold.runtime.progress import stage
from glyphfold.scene import labels, palette, shapes, sizing
from glyphfold.scene.choices import Choices, RowValues
from glyphfold.scene.figure import Figure
from glyphfold.scene.naming import map_names
from glyphfold.scene.panel import Panel
from glyphfold.scene.regions import RegionMap
from glyphfold.scene.style import SIZES, Style

_STILL: Json = {"size": (900, 620), "title": "", "dpi": None, "scale": None, "captions": False}


class Page:
    """The `manifest` and the `arrays` that it names. It opens on the first of the choices' layouts.

    `names` are the layouts to hold. A column that `choices` draw or filter by is held like one of `hover`.
    Unless it is `private`, which a notebook's is not, regions may be named from any column.
    """

    def __init__(
        self,
        results: Results,
        names: Sequence[str],
        choices: Choices,
        hover: Sequence[str] = (),
        sample: int | None = None,
        private: bool = True,
    ) -> None:
        data = results.data
        self.held = held = HeldRows(len(data), sample)
        self._drawn = columns_drawn(data, choices)
        self._columns = page_columns(data, [*hover, *self._drawn])
        held.check_size(results, names, [column.values for column in self._columns])
        self._pictures = data.pictures
        if self._pictures is not None:
            tile_size(self._pictures, held.count)
        shown = [column.name for column in self._columns]
        self.study = findings.PageStudy(results, shown if private else None)
        self.choices = replace(choices, layout=choices.layout[:1] or (names[0],), color=choices.color[:1])
        self._figure = Figure(self.study, replace(self.choices, captions=False, legend=False))
        self._packer, self._view = Packer(), view_of(self._figure, held)
        self._colorings = Colorings(
            self._figure.channels, self.choices, self._view["color"], held, self._packer
        )
        self.arrays = self._packer.arrays
        self.manifest = self._manifest(names)
        held.check_bytes(sum(map(len, self.arrays.values())))

    def still(self) -> Image:
        """The view that it opens on."""
        given = {name: value for name, value in vars(self.choices).items() if value != getattr(Choices, name)}
        if self.held.count < self.held.total:  # it has every row, so it must show no row's name or picture
            given["glyph"] = "shape"
        return render.preview(self.study, **given | _STILL)

    def contents(self) -> list[str]:
        """What the page gives away, for whoever is about to send it."""
        manifest, held = self.manifest, self.held

        def of(role: str) -> list[str]:
            return [column.name for column in self._columns if column.role == role]

        rows = f"{held.count:,} rows" + f" of {held.total:,}" * (held.count < held.total)
        scores = [c["title"] for c in manifest["colorings"] if c["group"] == SCORES]
        given = [color.name for color in self.choices.color if isinstance(color, RowValues)]
        data = self.study.data
        named = "".join(
            f", such as {name[:40]!r}"
            for name in ([] if data.row_names is None else data.row_names[:1].tolist())
        )
        parts = (
            f"the positions of {rows} in {listed([layout['name'] for layout in manifest['layouts']], 20)}",
            "the verdict and the scores" * bool(manifest["verdict"]),
            f"scores of each row: {listed(scores, 3)}" * bool(scores),
            f"the rows' names{named} (--no-row-names leaves them out)" * bool(of("name")),
            f"the rows' classes, from {listed(of('label'))}" * bool(of("label")),
            "the predicted classes" * bool(of("predicted")),
            "the rows' pictures (--no-pictures leaves them out)" * bool(manifest["pictures"]),
            f"the values of {listed(of('hover') + given, 1000)}" * bool(of("hover") + given),
            "the regions and their names" * any(layout["regions"] for layout in manifest["layouts"]),
            "which rows are nearest to each" * bool(manifest["neighbors"]),
            "the doubtful labels" * bool(manifest["doubts"]),
            "a still of the map" + ", drawn from all the rows" * (held.count < held.total),
        )
        return list(filter(None, parts))

    def _manifest(self, names: Sequence[str]) -> Json:
        study, held, packer, channels = self.study, self.held, self._packer, self._figure.channels
        find_regions = channels.regions if self._figure.panels[0].style.regions else channels.regions_unasked
        regions = {}
        with stage("Finding the regions", len(names)) as advance:
            for name in names:
                regions[name] = find_regions(name, self.choices.level)
                advance()
        columns = [column.name for column in self._columns if column.can_color or column.name in self._drawn]
        menu = self._colorings.menu(columns, names, all(regions.values()))
        sections, early = ranking.sections(study), held.places(channels.early)
        return words.study_words(study, self.choices.title, held) | {
            "rows": held.count,
            "total": held.total,
            "stride": held.stride,
            "early": packer.codes(early[early < held.count]),
            "themes": {"light": _theme(palette.LIGHT), "dark": _theme(palette.DARK)},
            "glyphs": _glyphs(),
            "layouts": [self._layout(name, regions[name], sections) for name in names],
            "colorings": menu,
            "moreColors": [],
            "keys": self._colorings.keys,
            "columns": packed_columns(self._columns, held, packer),
            "pictures": None if self._pictures is None else packed_pictures(self._pictures, held, packer),
            "neighbors": findings.packed_neighbors(study, held, packer),
            "doubts": findings.listed_doubts(study, held),
            "confusion": findings.confusion(study.data, held),
            "describing": findings.describing_rules(any(column.is_text for column in self._columns)),
            "view": self._view,
        }

    def _layout(self, name: str, regions: RegionMap | None, sections: list[ranking.Section]) -> Json:
        channels, held, packer = self._figure.channels, self.held, self._packer
        layout, panel = self.study.layouts[name], self._figure.panels[0]
        plain = self._colorings.style("none", name, names="none")
        if panel.layout is not layout:
            panel = Panel(channels, layout, plain, self._figure.measure)
        frame, centres = panel.frame, map_names(layout, panel.frame, plain).centres
        links = channels.detail("links", name) if self.choices.links else None
        ends = None if links is None else held.places(links)
        return {
            **words.layout_words(self.study, panel, sections),
            **layouts.packed_regions(frame, regions, held, packer),
            "frame": layouts.packed_frame(panel),
            "positions": layouts.packed_positions(frame, held, packer),
            "sizing": layouts.packed_sizing(panel, self._sized_styles, held.count, packer),
            "centres": [{"name": centre.text, "at": centre.point} for centre in centres],
            "places": {
                codes: layouts.packed_places(frame, categories)
                for codes, categories in self._colorings.categories().items()
                if not (centres and categories is self.study.data.labels)
            },
            "links": None if ends is None else packer.codes(ends[(ends < held.count).all(axis=1)]),
        }

    @cached_property
    def _sized_styles(self) -> dict[str, Style]:
        """The choices that change how large glyphs are, by the names that `camera.js` gives them."""
        named = self.study.data.row_names is not None
        glyphs = ["shape", *["picture"] * (self._pictures is not None), *["text"] * named]
        return {
            glyph + " errors" * errors: self._colorings.style(
                "none", self.choices.layout[0], names="none", glyph=glyph, errors_only=errors
            )
            for glyph in glyphs
            for errors in (False, True)[: 2 if self._figure.channels.mistakes else 1]
        }


def _theme(theme: palette.Theme) -> Json:
    return {name: css(color) for name, color in asdict(theme).items()}


def _glyphs() -> Json:
    return {
        "shapes": [outline.round(4).tolist() for outline in shapes.SHAPES.values()],
        "compass": shapes.COMPASS.round(4).tolist(),
        "circleRadius": shapes.CIRCLE_RADIUS,
        "rimShade": shapes.RIM_SHADE,
        "smallestShape": sizing.SMALLEST_SHAPE,
        "sizes": SIZES,
        "zoomPerLevel": labels.ZOOM_PER_LEVEL,
    }
