"""What colour, shape and size can show: the class, a column, a score or a region, as a code for each row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from glyphfold.dataset import Array, Categories, natural_order
from glyphfold.errors import GlyphfoldError, InputError, unknown_name
from glyphfold.results import Results, Score
from glyphfold.results.regions import MOST_ROWS_UNASKED
from glyphfold.scene.analysed import Analysed
from glyphfold.scene.choices import RowValues
from glyphfold.scene.order import sample_rows
from glyphfold.scene.regions import ISLAND, REGION, RegionMap
from glyphfold.scene.scales import LEVELS, Scale, scale_of
from glyphfold.scene.ticks import spell_number

ScaleChoice: TypeAlias = tuple[str | None, tuple[float, ...]]
"""The kind and the span that the user gave."""

GROUP = "-group"
"""Put after the name of a criterion that sorts the rows into groups."""
SCORE = "score:"
"""Put before a criterion's name where a column has the same one."""
_BANDS = 4
_DATE, _MOST_DATES_LISTED = re.compile(r"\d{4}-\d\d-\d\d"), 12
_RARE_SHARE = 0.005
_MOST_EARLY = 2000
_MOST_RARE_ERRORS = 200


@dataclass(frozen=True, eq=False)
class Channel:
    """A code for each row, or −1 for none: its category, or the step of a scale that its number lies on."""

    title: str
    codes: Array
    categories: Categories | None = None
    scale: Scale | None = None
    is_time: bool = False
    per_layout: bool = False
    """Each layout has categories of its own, numbered from the largest."""

    @classmethod
    def of(cls, categories: Categories) -> Channel:
        return cls(categories.name, categories.codes, categories)

    @property
    def levels(self) -> int:
        return LEVELS if self.categories is None else len(self.categories.names)

    @cached_property
    def gaps(self) -> int:
        """How many rows have no code."""
        return int(np.count_nonzero(self.codes < 0))

    def spelt(self, shares: Array) -> list[str]:
        """The values at these shares of the way along, with as many digits as tell them from those nearby."""
        if self.scale is None:
            assert self.categories is not None
            return [self.categories.names[round(share * (self.levels - 1))] for share in shares]
        values = self.scale.at(shares)
        if self.is_time:
            return [str(np.datetime64(round(value), "D")) for value in values]
        steps = np.abs(self.scale.at(np.where(shares < 0.5, shares + 0.25, shares - 0.25)) - values) / 25
        steps = values / 10 if self.scale.kind == "log" else steps
        texts = [spell_number(value, step) for value, step in zip(values, steps, strict=True)]
        signs = {0: "≤ " * self.scale.clipped[0], 1: "≥ " * self.scale.clipped[1]}
        return [signs.get(share, "") + text for share, text in zip(shares.tolist(), texts, strict=True)]

    def ticks(self) -> list[tuple[float, str]]:
        """For a colour bar: shares of the way along, and their values. Those between the ends are round."""
        assert self.scale is not None
        low, middle, high = self.spelt(np.array([0, 0.5, 1]))
        step = float(np.ptp(self.scale.stops)) / 100
        between = [
            (share, spell_number(value, min(step, abs(value) / 100 or step)))
            for share, value in self.scale.round_stops()
        ]
        return [(0, low), *([(0.5, middle)] if self.is_time else between), (1, high)]


class Channels:
    """A study's channels, and the rows that need special care. Each is made once, and so uploaded once."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.data = data = results.data
        self.plain = Channel("", np.broadcast_to(np.int8(0), len(data)))
        """The same for every row."""
        self.classes = Channel.of(data.labels) if data.labels else None
        self.predicted = Channel.of(data.predictions) if data.predictions else None
        self._made: dict[tuple[object, ...], Channel] = {}
        self._regions: dict[tuple[str, int], RegionMap] = {}

    @cached_property
    def wrong(self) -> Array | None:
        """Whether each row has a class, and another was predicted."""
        truth, guess = self.data.labels, self.data.predictions
        if truth is None or guess is None:
            return None
        return np.asarray((truth.codes != guess.codes) & (truth.codes >= 0) & (guess.codes >= 0))

    @cached_property
    def mistakes(self) -> Channel | None:
        """The predicted class, where it is wrong."""
        wrong, guess = self.wrong, self.data.predictions
        if wrong is None or guess is None:
            return None
        return Channel.of(Categories(guess.name, np.where(wrong, guess.codes, -1), guess.names))

    @cached_property
    def errors(self) -> int:
        return 0 if self.wrong is None else int(np.count_nonzero(self.wrong))

    @cached_property
    def rare_errors(self) -> Array:
        """The wrong rows, if they are too few to mislead when drawn on top. Else none."""
        few = self.errors <= min(_RARE_SHARE * len(self.data), _MOST_RARE_ERRORS)
        return np.flatnonzero(self.wrong if few and self.wrong is not None else ())

    @cached_property
    def rare(self) -> Array:
        """Rows of the classes so small that a sample could miss them."""
        labels = self.data.labels
        if labels is None:
            return np.zeros(0, int)
        small = (labels.counts > 0) & (labels.counts <= min(_RARE_SHARE * len(labels.codes), _MOST_EARLY))
        if not small.any() or labels.counts[small].sum() > len(labels.codes) / 4:
            return np.zeros(0, int)
        rows = np.flatnonzero(np.r_[small, False][labels.codes])
        return np.asarray(rows[sample_rows(len(rows), _MOST_EARLY)])

    @cached_property
    def early(self) -> Array:
        """Rows drawn before all others, so that every frame has them: rare classes and rare errors."""
        return np.union1d(self.rare, self.rare_errors)

    @cached_property
    def region_names(self) -> list[str]:
        """The names that stand for the regions and the islands, unless the data has taken them."""
        taken = {*self._columns, self.classes and self.classes.title}
        return [name for name in (REGION, ISLAND) if name not in taken and isinstance(self.results, Analysed)]

    def names(self) -> list[str]:
        """Everything that `get` knows."""
        criteria = {s.criterion: None for s in self.results.scores if s.per_point is not None}
        offered = (
            *([self.classes.title] if self.classes else []),
            *(["predicted"] if self.predicted else []),
            *(["confidence"] if self.data.probability_names else []),
            *self.region_names,
            *self._groupings,
            *(SCORE + name if name in self._columns else name for name in criteria),
            *self._columns,
            "none",
        )
        return list(dict.fromkeys(offered))

    def get(
        self,
        name: str | RowValues,
        layout: str,
        beside: Sequence[str],
        banded: bool = False,
        level: int = 0,
        scale: ScaleChoice = (None, ()),
    ) -> Channel | None:
        """The channel of that name. `banded` cuts numbers into a few categories.

        A score has one scale for all the layouts `beside` each other, and regions are those of the first.
        """
        of_data = isinstance(name, RowValues) or name in self._columns
        if self.classes and (name == self.classes.title or (name == "class" and not of_data)):
            return self.classes
        if not of_data and (name == "none" or (name == "predicted" and self.predicted)):
            return None if name == "none" else self.predicted
        where = () if of_data else (beside[0], level) if name in self.region_names else (layout, *beside)
        if (key := (name, banded, scale, *where)) not in self._made:
            made = self._make(name, layout, beside, level, scale)
            self._made[key] = _banded(made) if banded and made.scale else made
        return self._made[key]

    def reused(self, layout: str, channel: Channel) -> Channel:
        """The layout's last channel of this title if its codes were the same, or else this one."""
        last = self._made.get(key := (channel.title, layout))
        if last is None or not np.array_equal(last.codes, channel.codes):
            self._made[key] = channel
        return self._made[key]

    def regions(self, layout: str, level: int) -> RegionMap:
        if not isinstance(self.results, Analysed):
            raise InputError("Only a study has regions. Open the file with `glyphfold.open`.")
        if (layout, level) not in self._regions:
            self._regions[layout, level] = RegionMap(self.results, layout, level)
        return self._regions[layout, level]

    def regions_unasked(self, layout: str, level: int) -> RegionMap | None:
        """The regions, where they are quick to find and can be found."""
        try:
            return self.regions(layout, level) if len(self.data) <= MOST_ROWS_UNASKED else None
        except GlyphfoldError:
            if level:
                raise
            return None

    def detail(self, name: str, layout: str) -> Array | None:
        """The `group`, `shell` or `links` of a layout, from whichever of its scores has them."""
        scores = self.results.scores_of(layout).values()
        return next((score.details[name] for score in scores if name in score.details), None)

    def score_with(self, detail: str) -> Score | None:
        """A score of any layout that has that `detail`."""
        scores = (score for score in self.results.scores if score.layout in self.results.layouts)
        return next((score for score in scores if detail in score.details), None)

    @cached_property
    def _groupings(self) -> list[str]:
        grouping = (score for score in self.results.scores if "group" in score.details)
        return list({score.criterion.split(":")[0] + GROUP: None for score in grouping})

    @cached_property
    def _columns(self) -> dict[str, bool]:
        """Each column's name, and whether it holds dates."""
        data = self.data
        others = (*([data.groups.name] if data.groups else []), *data.attributes, *data.extra_names)
        return dict.fromkeys(others, False) | {
            c.name: c.is_time for c in (() if data.pairwise else data.columns)
        }

    def _make(
        self, name: str | RowValues, layout: str, beside: Sequence[str], level: int, scale: ScaleChoice
    ) -> Channel:
        if isinstance(name, RowValues):
            if len(name) != len(self.data):
                raise InputError(
                    f"The colour has {len(name):,} values, and the study {len(self.data):,} rows. "
                    "Give one for each row, in the data's order."
                )
            return _of_values(name.name, name.values, scale)
        if name in self._columns:
            made = _of_values(name, self.data.column(name), scale)
            return replace(made, is_time=True) if self._columns[name] else made
        if name == "confidence" and self.data.probabilities is not None:
            return _of_values(name, self.data.probabilities.max(axis=1), (scale[0] or "linear", scale[1]))
        if name in self.region_names:
            regions = self.regions(beside[0], level)
            return Channel.of(regions.categories if name == REGION else regions.islands)
        if self._groupings and name in ("group", *self._groupings):
            groups = self.detail("group", layout)
            return _groups(self._groupings[0], np.full(len(self.data), -1) if groups is None else groups)
        return self._score(name, layout, beside, scale)

    def _score(self, name: str, layout: str, beside: Sequence[str], scale: ScaleChoice) -> Channel:
        criterion, known = name.removeprefix(SCORE), self.names()
        scores = [s for s in self.results.scores if s.criterion == criterion]
        found = {s.layout: s.per_point for s in scores if s.per_point is not None}
        if scores and not found:
            raise InputError(f"{criterion} has no value for each row. Choose from: {', '.join(known[:30])}.")
        if not found:
            raise unknown_name("column or score", name, known)
        values = found[layout] if layout in found else np.full(len(self.data), np.nan, np.float32)
        shared = scale_of(
            [found[other] for other in beside if other in found], scale[0] or "linear", scale[1]
        )
        return Channel(criterion, shared.codes(values), scale=shared)


def _of_values(title: str, values: Any, scale: ScaleChoice) -> Channel:
    if isinstance(values, Categories):
        dates = _dates(values.names)
        return Channel.of(values) if dates is None else _of_values(title, dates[values.codes], scale)
    if values.dtype.kind == "M":
        days = (values - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        return replace(_of_values(title, days, (scale[0] or "linear", scale[1])), is_time=True)
    if values.dtype.kind in "fiu":
        made = scale_of([values], *scale)
        return Channel(title, made.codes(values), scale=made)
    import pandas as pd

    codes, found = pd.factorize(np.where(values == "", None, values.astype(object)))  # type: ignore[call-overload,unused-ignore]
    texts = list(map(str, found))
    places = {name: place for place, name in enumerate(sorted(set(texts), key=natural_order))}
    categories = Categories(title, np.array([*map(places.get, texts), -1])[codes], tuple(places))
    return _of_values(title, categories, scale)


def _dates(names: Sequence[str]) -> Array | None:
    """Metadata keeps dates as text. Where they are too many to list: each one's time, and then a gap."""
    if len(names) <= _MOST_DATES_LISTED or not all(map(_DATE.match, names)):
        return None
    import pandas as pd

    times = pd.to_datetime([*names, ""], format="ISO8601", utc=True, errors="coerce").tz_localize(None)
    return None if times[:-1].hasnans else times.to_numpy("datetime64[s]")


def _banded(numbers: Channel) -> Channel:
    steps = numbers.codes
    cuts = np.quantile(np.r_[0, steps[steps >= 0]], np.arange(1, _BANDS) / _BANDS, method="lower")
    edges = np.unique(np.r_[0, cuts, LEVELS - 1])
    ends = [text.lstrip("≤≥ ") for text in numbers.spelt(edges / (LEVELS - 1))]
    names = tuple(f"{ends[band]} to {ends[band + 1]}" for band in range(len(edges) - 1))
    bands = np.where(steps < 0, -1, np.searchsorted(edges[1:-1], steps, side="right"))
    return Channel.of(Categories(numbers.title, bands, names))


def _groups(title: str, groups: Array) -> Channel:
    """Numbered from the largest, so that the clearest colours go to those that matter."""
    sizes = np.bincount(groups + 1)[1:]
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    names = tuple(str(place + 1) for place in range(np.count_nonzero(sizes)))
    return replace(Channel.of(Categories(title, np.r_[places, -1][groups], names)), per_layout=True)
