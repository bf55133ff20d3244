"""A layout's regions and islands as things to colour by."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.results.regions import Regions
from glyphfold.scene import palette
from glyphfold.scene.analysed import Analysed

REGION, ISLAND = "region", "island"


class RegionMap:
    """The regions of one layout at one level of detail."""

    def __init__(self, study: Analysed, layout: str, level: int) -> None:
        self._study, self.regions = study, study.regions(layout, level)

    @cached_property
    def finer(self) -> list[Regions]:
        """The levels after this one."""
        regions = self.regions
        return [self._study.regions(regions.layout, n) for n in range(regions.level + 1, regions.levels)]

    @property
    def named(self) -> bool:
        """Whether there are several regions, and most rows are in one with a name that may be written."""
        regions = self.regions.regions
        named = sum(region.rows for region in regions if region.named)
        return len(regions) > 1 and not self.regions.quotes_rows and 2 * named > len(self.regions.of_rows)

    @cached_property
    def categories(self) -> Categories:
        """Hues go round the map, so that regions near each other differ in lightness, and far ones in hue."""
        regions = self.regions.regions
        centres = np.reshape([np.r_[region.centre, 0][:2] for region in regions], (-1, 2))
        across, up = (centres - centres.sum(axis=0) / max(1, len(centres))).T
        colors = palette.color_wheel(len(regions))[np.argsort(np.argsort(np.arctan2(up, across)))]
        names = [f"region {n}" if self.regions.quotes_rows else r.name for n, r in enumerate(regions)]
        distinct = (name if names.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(names))
        spelt = tuple("#" + bytes(color).hex() for color in (colors * 255).round().astype(np.uint8))
        return Categories(REGION, self.regions.of_rows, tuple(distinct), spelt)

    @cached_property
    def islands(self) -> Categories:
        of_regions: Array = np.array([*(region.island for region in self.regions.regions), -1], np.int32)
        names = tuple(f"island {number}" for number in range(of_regions.max() + 1))
        return Categories(ISLAND, of_regions[self.regions.of_rows], names)
