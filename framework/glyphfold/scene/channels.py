"""What colour, shape and size can show: the class, a column, a score or a group, as a code for each row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.errors import InputError, unknown_name
from glyphfold.results import Results, Score
from glyphfold.runtime.threads import blocks
from glyphfold.scene.order import sample_rows
from glyphfold.scene.ticks import spell_number

LEVELS = 256
GROUP = "-group"
"""Put after the name of a criterion that sorts the rows into groups."""
SCORE = "score:"
"""Put before a criterion's name where a column has the same one."""
_BANDS = 4
_RARE_SHARE = 0.005
_MOST_EARLY = 2000


@dataclass(frozen=True, eq=False)
class Channel:
    """A code for each row, or −1 for none: its category, or which of `LEVELS` steps its number lies on."""

    title: str
    codes: Array
    categories: Categories | None = None
    span: tuple[float, float] = (0, 1)
    """The numbers at the first and last step."""
    clipped: tuple[bool, bool] = (False, False)
    """Whether some numbers lie below and above the span."""
    is_time: bool = False
    per_layout: bool = False
    """Each layout has categories of its own, numbered from the largest."""

    @classmethod
    def of(cls, categories: Categories) -> Channel:
        return cls(categories.name, categories.codes, categories)

    @property
    def levels(self) -> int:
        return LEVELS if self.categories is None else len(self.categories.names)

    def spell(self, number: float) -> str:
        """A number of this channel, with as many digits as its span needs."""
        if self.is_time:
            return str(np.datetime64(round(number), "D"))
        return spell_number(number, (self.span[1] - self.span[0]) / 100)


class Channels:
    """A study's channels. Each is made once, so that its codes are uploaded once."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.data = data = results.data
        self.plain = Channel("", np.broadcast_to(np.int8(0), len(data)))
        """The same for every row."""
        self.classes = Channel.of(data.labels) if data.labels else None
        self.predicted = Channel.of(data.predictions) if data.predictions else None
        self._made: dict[tuple[object, ...], Channel | None] = {}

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
    def rare(self) -> Array:
        """Rows of the classes so small that a sample could miss them."""
        labels = self.data.labels
        if labels is None:
            return np.zeros(0, int)
        small = (labels.counts > 0) & (labels.counts <= min(_RARE_SHARE * len(labels.codes), _MOST_EARLY))
        if not small.any() or labels.counts[small].sum() > len(labels.codes) / 4:
            return np.zeros(0, int)
        return _some(np.r_[small, False][labels.codes])

    @cached_property
    def early(self) -> Array:
        """Rows drawn before all others, so that every frame has them: rare classes and errors."""
        return self.rare if self.wrong is None else np.union1d(self.rare, _some(self.wrong))

    def names(self) -> list[str]:
        """Everything that `get` knows."""
        columns = self._columns
        criteria = {s.criterion: None for s in self.results.scores if s.per_point is not None}
        offered = (
            *([self.classes.title] if self.classes else []),
            *(["predicted"] if self.predicted else []),
            *self._groupings,
            *(SCORE + name if name in columns else name for name in criteria),
            *columns,
            "none",
        )
        return list(dict.fromkeys(offered))

    def get(self, name: str, layout: str, beside: Sequence[str], banded: bool = False) -> Channel | None:
        """The channel of that name. A score has one scale for all the layouts `beside` each other.

        `banded` cuts numbers into a few categories.
        """
        of_data = name in self._columns
        if self.classes and (name == self.classes.title or (name == "class" and not of_data)):
            return self.classes
        if not of_data and (name == "none" or (name == "predicted" and self.predicted)):
            return None if name == "none" else self.predicted
        key = (name, banded) if of_data else (name, banded, layout, *beside)
        if key not in self._made:
            made = self._column(name) if of_data else self._score(name, layout, beside)
            self._made[key] = _banded(made) if banded and made.categories is None else made
        return self._made[key]

    def detail(self, name: str, layout: str) -> Array | None:
        """The `group`, `shell` or `links` of a layout, from whichever of its scores has them."""
        scores = self.results.scores_of(layout).values()
        return next((score.details[name] for score in scores if name in score.details), None)

    def score_with(self, detail: str) -> Score | None:
        """A score of any layout that has that `detail`."""
        scores = (score for score in self.results.scores if score.layout in self.results.layouts)
        return next((score for score in scores if detail in score.details), None)

    def shell(self, layout: str) -> Channel | None:
        """1 for a shell row."""
        flags = self.detail("shell", layout)
        made = None if flags is None else Channel("shell", flags)
        return self._made.setdefault(("shell", None, layout), made)

    @cached_property
    def _groupings(self) -> list[str]:
        return list(
            {s.criterion.split(":")[0] + GROUP: 0 for s in self.results.scores if "group" in s.details}
        )

    @cached_property
    def _columns(self) -> dict[str, bool]:
        """Each column's name, and whether it holds dates."""
        features = () if self.data.pairwise else self.data.columns
        return dict.fromkeys(self.data.attributes, False) | {c.name: c.is_time for c in features}

    def _column(self, name: str) -> Channel:
        values = self.data.column(name)
        if isinstance(values, Categories):
            return Channel.of(values)
        if values.dtype.kind in "fiub":
            return _numbers(name, values, [values], self._columns[name])
        import pandas as pd

        codes, names = pd.factorize(np.where(values == "", None, values.astype(object)), sort=True)  # type: ignore[call-overload,unused-ignore]
        return Channel.of(Categories(name, codes, tuple(map(str, names))))

    def _score(self, name: str, layout: str, beside: Sequence[str]) -> Channel:
        known = self.names()
        if self._groupings and name in ("group", *self._groupings):
            groups = self.detail("group", layout)
            return _groups(self._groupings[0], np.full(len(self.data), -1) if groups is None else groups)
        criterion = name.removeprefix(SCORE)
        scores = [s for s in self.results.scores if s.criterion == criterion]
        found = {s.layout: s.per_point for s in scores if s.per_point is not None}
        if scores and not found:
            raise InputError(f"{criterion} has no value for each row. Choose from: {', '.join(known[:30])}.")
        if not found:
            raise unknown_name("column or score", name, known)
        values = found[layout] if layout in found else np.full(len(self.data), np.nan, np.float32)
        return _numbers(criterion, values, [found[other] for other in beside if other in found])


def _numbers(title: str, values: Array, scale: list[Array], is_time: bool = False) -> Channel:
    seen = np.concatenate([np.zeros(0), *(array[sample_rows(len(array), 200_000)] for array in scale)])
    seen = seen[np.isfinite(seen)]
    least, low, high, most = (
        np.quantile(seen, [0, 0.02, 0.98, 1], method="nearest") if len(seen) else np.zeros(4)
    )
    reach = (high - low) / 2 or np.inf  # a tail longer than this would leave the rest in one colour
    low, high = least if low - least <= reach else low, most if most - high <= reach else high
    codes = np.empty(len(values), np.int16)
    for block in blocks(len(values), 1 << 16):
        steps = (values[block].astype(float) - low) / (high - low or 1) * (LEVELS - 1)
        codes[block] = np.nan_to_num(np.clip(steps, 0, LEVELS - 1).round(), nan=-1)
    return Channel(title, codes, None, (low, high), (bool(least < low), bool(most > high)), is_time)


def _banded(numbers: Channel) -> Channel:
    steps = numbers.codes
    cuts = np.quantile(np.r_[0, steps[steps >= 0]], np.arange(1, _BANDS) / _BANDS, method="lower")
    edges = np.unique(np.r_[0, cuts, LEVELS - 1])
    ends = [numbers.spell(value) for value in np.interp(edges, (0, LEVELS - 1), numbers.span)]
    names = tuple(f"{ends[band]} to {ends[band + 1]}" for band in range(len(edges) - 1))
    bands = np.where(steps < 0, -1, np.searchsorted(edges[1:-1], steps, side="right"))
    return Channel.of(Categories(numbers.title, bands, names))


def _groups(title: str, groups: Array) -> Channel:
    """Numbered from the largest, so that the clearest colours go to those that matter."""
    sizes = np.bincount(groups + 1)[1:]
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    names = tuple(str(place + 1) for place in range(np.count_nonzero(sizes)))
    return replace(Channel.of(Categories(title, np.r_[places, -1][groups], names)), per_layout=True)


def _some(mask: Array) -> Array:
    rows = np.flatnonzero(mask)
    return np.asarray(rows[sample_rows(len(rows), _MOST_EARLY)])
