"""The regions of a layout as plain data. `glyphfold.analysis` finds them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from glyphfold.dataset import Array

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS_UNASKED = 100_000
"""Pictures and reports of more rows than this have regions only on request."""


@dataclass(frozen=True, eq=False)
class Region:
    """A clump of the picture."""

    island: int
    """Regions of one island have no gap between them in the data. Island 0 is the largest."""
    rows: int
    name: str
    measure_kept: Callable[[], float] = field(repr=False)
    """Gives `kept`. On large data the first call searches all the rows, which drawing can do without."""
    centre: Array
    """The position of one of its rows, near its middle: where its name belongs."""
    typical: tuple[int, ...]
    """Up to three rows that are central to it in the data."""
    shares: Mapping[str, float]
    """The share of its rows that has each label, largest first."""
    parent: int = -1
    """The region of the next coarser level that holds it."""
    named: bool = True
    """False where nothing sets it apart, and `name` only gives its number."""

    @property
    def kept(self) -> float:
        """The share of its rows' nearest neighbours in the data that lie in it."""
        return self.measure_kept()

    def shares_in_words(self, most: int | None = None) -> str:
        """Its commonest labels, as in "mail (94%), net (4%)". Those under 1% are left out."""
        shown = [f"{name} ({share:.0%})" for name, share in self.shares.items() if share >= 0.01]
        return ", ".join(shown[:most])


@dataclass(frozen=True, eq=False)
class Regions:
    """One layout cut into regions, at one level of detail. They are numbered from 0, largest first."""

    layout: str
    level: int
    regions: tuple[Region, ...] = field(repr=False)
    of_rows: Array = field(repr=False)
    """Each row's region, or −1 for a row that lies far from every clump."""
    exact: bool = True
    """False where islands, names and `kept` come from a sample of the rows."""
    quotes_rows: bool = False
    """The names are those of single rows, as on a map of word vectors."""
    levels: int = 1
    """How many levels the layout has."""

    def __len__(self) -> int:
        return len(self.regions)

    def summary(self) -> str:
        """How many regions and islands there are, and so which gaps in the picture are real."""
        islands, strays = len({region.island for region in self.regions}), int((self.of_rows < 0).sum())
        counted = f"{self.layout} has {len(self):,} regions"
        if len(self) == 1:
            text = f"{self.layout} is one region."
        elif islands == 1:
            text = f"{counted}, all on one island: no gap between them was found in the data."
        elif islands == len(self):
            text = f"{counted}, each an island: the gaps between them are in the data too."
        else:
            text = f"{counted} on {islands:,} islands. The data has gaps between the islands; "
            text += "within one, none was found."
        if strays:
            text += f" Rows that lie far from every region: {strays:,}."
        return text if self.exact else f"{text} Islands, names and kept are estimated from a sample."

    def records(self) -> list[dict[str, Any]]:
        """The rows of `table`."""
        return [
            {"region": number}
            | {name: getattr(region, name) for name in _COLUMNS[1:]}
            | {"shares": dict(region.shares)}
            for number, region in enumerate(self.regions)
        ]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each region."""
        import pandas as pd

        return pd.DataFrame(self.records(), columns=_COLUMNS)


_COLUMNS = ["region", "island", "rows", "name", "kept", "typical", "shares"]
