"""What a plugin declares, and what its functions take and return.

In each kind of function, the keyword-only parameters are the plugin's options. Annotate one as
`Annotated[int, "what it does"]` to give it help, and add a `Range` for `tune` to search it.
The first paragraph of the docstring is the summary.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from math import inf, nan
from typing import Any, Literal

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import PluginError
from glyphfold.results import Aspect, Explanation
from glyphfold.space import Pair, Space
from glyphfold.space.pair import BATCHES

Need = Literal["labels", "features", "probabilities"]
"""`labels`: at least two classes. `features`: columns, not only a kernel or distances."""

Model = Mapping[str, Array]


def _as_tuples(frozen: object, *names: str) -> None:
    """One string, where several may be given, means that string and not its letters."""
    for name in names:
        if isinstance(value := getattr(frozen, name, None), str):
            object.__setattr__(frozen, name, (value,))


@dataclass(frozen=True)
class Range:
    """The values of an option that `tune` tries: `Annotated[float, "help", Range(5, 100, log=True)]`.

    An option of type `int` gets whole numbers. `Range.of("a", "b")` lists the values instead.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    """Ratios count rather than differences."""
    choices: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        if not self.choices and not (0 if self.log else -inf) < self.low < self.high < inf:
            raise PluginError(f"A Range needs finite low < high, and low > 0 with log=True; not {self}.")

    @classmethod
    def of(cls, *choices: Any) -> Range:
        return cls(0, 0, choices=choices)

    def __str__(self) -> str:
        return ", ".join(map(str, self.choices)) or f"{self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Descriptor:
    """What the three kinds of plugin have in common."""

    name: str
    function: Callable[..., Any]
    _: KW_ONLY
    needs: tuple[Need, ...] = ()

    def __post_init__(self) -> None:
        _as_tuples(self, "needs", "uses")

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((self.function.__doc__ or "").strip().split("\n\n")[0].split())


@dataclass(frozen=True, kw_only=True)
class Embedder(Descriptor):
    """`function(space, dims, seed, **options)` returns positions, or an `Embedding`."""

    reads_labels: bool = False
    """Declare it to see the labels. The layout is then scored on held-out rows."""
    uses_metric: bool = False
    """It works from `space.distances` or `space.neighbors`, so the chosen metric drives it."""
    stochastic: bool = False
    """Another seed gives a noticeably different layout, so a small lead over it may be due to the seed."""
    place: Callable[[Model, Space, Space], Array] | None = None
    """`place(model, fitted, new)` returns the positions of a block of new rows. Threads share it."""
    explain: Callable[[Model, Space], Explanation] | None = None
    distinct_rows: bool = False
    """Hand it each distinct row once; equal rows then get equal positions."""
    fit_rows: int | None = None
    """Beyond this many rows, fit on a sample and `place` the rest; the layout is marked approximate."""
    any_order: bool = False
    """Accepted, and has no effect: every method gets the rows in the same order."""
    unsuited: Callable[[Space], str | None] | None = None
    """Why a comparison with no methods named should leave it out, or None to take it."""


@dataclass(frozen=True, kw_only=True)
class Metric(Descriptor):
    """`function(data, **options)` fits to a gap-free `Dataset`, and returns a `Distance`, or only a
    function from two blocks of rows to their block of distances."""


@dataclass(frozen=True, kw_only=True)
class Criterion(Descriptor):
    """`function(pair, **options)` returns a number, one for each of `pair.queries`, or a `Measurement`."""

    higher_is_better: bool = True
    reads_labels: bool = False
    """It sees only labelled rows, and is measured on held-out rows beside supervised layouts."""
    bounds: tuple[float, float] = (-inf, inf)
    """The least and the most that it can be. An interval stops there."""
    needs_layout: bool = True
    """False if it can also score the data itself, which it then finds in `pair.layout`."""
    any_order: bool = False
    """Accepted, and without effect: every criterion sees the rows in their fixed order."""
    aspect: Aspect = "other"
    priority: int = 100
    """Lower is shown first, and the lowest of an aspect decides its ranking."""
    featured: bool = False
    """Captions show it beside the criteria that decide, and charts of the classes show it first."""
    thread_safe: bool = False
    """It may measure several layouts at once, on threads."""
    uses: tuple[Literal["ranks", "sums", "curve"], ...] = ()
    """What it will ask of the pair, so that one pass over the distances serves every criterion."""


@dataclass(frozen=True)
class Embedding:
    """An embedder's result, where positions alone do not say it all."""

    positions: Array
    """Rows by dimensions. Missing axes are filled with zeros, and the layout says so."""
    model: Model = field(default_factory=dict)
    """Arrays of numbers for `place` and `explain`; they are saved in the study."""
    exact: bool = True
    notes: tuple[str, ...] = ()
    centres: Mapping[str, Array] = field(default_factory=dict)
    tied: bool = False
    """Accepted, and has no effect."""

    axes: tuple[str, ...] | None = field(default=None, kw_only=True)
    """A title for each axis, such as "PC1, 12%"; or `()` where the axes mean nothing, and get no ticks."""

    def __post_init__(self) -> None:
        _as_tuples(self, "notes", "axes")


@dataclass(frozen=True)
class Measurement:
    """A criterion's result, where one number does not say it all. Rows are those of `pair.layout`."""

    value: float
    per_point: Array | None = None
    """A value for each of `rows`."""
    rows: Array | None = None
    """The rows that were measured; None for all."""
    per_class: Mapping[str, float] = field(default_factory=dict)
    chance: float = nan
    """Its expectation under shuffling, where a formula gives it. Otherwise it is found by shuffling."""
    exact: bool = True
    replicates: Array | None = None
    """For an estimate, its value on each of several independent batches; they give the interval."""
    note: str = ""
    per_row: Mapping[str, Array] = field(default_factory=dict)
    """Further integers for each of `rows`; a row that was not measured gets −1."""
    links: Array | None = None
    """Pairs of rows to join in a picture."""
    details: Mapping[str, Array] = field(default_factory=dict)
    """Further arrays that are not about single rows."""
    chance_spread: float = nan
    """The standard deviation about `chance`, where a formula gives it. Then nothing is shuffled."""
    confusion: Array | None = None
    """For a criterion that guesses each row's class: of each of `pair.classes`, the share of its rows that
    went to each class, or NaN. From this the verdict names the classes that stand apart."""
    in_words: Callable[[float], str] | None = None
    """Says a value for the verdict, after a layout's name: "keeps 9 of each row's 20 nearest rows"."""

    @classmethod
    def of_rows(
        cls,
        pair: Pair,
        per_point: Array,
        *,
        rows: Array | None = None,
        figure: Callable[[Array], float] | None = None,
        **fields: Any,
    ) -> Measurement:
        """From a value for each of `rows` (by default `pair.queries`), with an interval if they are a sample.

        The figure is their mean, unless `figure` gives it for any chosen positions in `rows`.
        """
        rows = pair.queries if rows is None else rows
        whole = np.arange(len(rows))
        figure = figure or (lambda chosen: float(per_point[chosen].mean()))
        value, exact, replicates = figure(whole), len(rows) == len(pair), None
        if not exact:
            batches = np.array([figure(whole[start::BATCHES]) for start in range(BATCHES)])
            # Rows are drawn without replacement, so a large share of them narrows the interval.
            replicates = value + (batches - batches.mean()) * np.sqrt(1 - len(rows) / len(pair))
        fields.setdefault("per_class", {name: figure(chosen) for name, chosen in pair.members(rows).items()})
        return cls(value, per_point, rows, exact=exact, replicates=replicates, **fields)
