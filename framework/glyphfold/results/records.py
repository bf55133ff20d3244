"""Layouts, scores and studies as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import nan
from typing import TYPE_CHECKING, Any, Literal

from glyphfold.dataset import Array, Dataset
from glyphfold.errors import InputError, unknown_name

if TYPE_CHECKING:
    import pandas as pd

    from glyphfold.results.ranking import Standing

Aspect = Literal["neighbourhoods", "distances", "classes", "other"]

ORIGINAL = "original"
"""What scores of the data itself have in place of a layout's name."""


@dataclass(frozen=True)
class Explanation:
    """What a layout's axes mean, in the user's column names."""

    text: str
    weights: Mapping[str, float] = field(default_factory=dict)
    """How much each feature counts."""
    formulas: tuple[str, ...] = ()
    """A Python expression for each axis, in which `x["name"]` is a row's value."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A position for every row, and how it was made."""

    name: str
    positions: Array = field(repr=False)
    """Rows by dimensions, in the input's row order."""
    method: str = ""
    """The embedder's name; empty for positions made elsewhere."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every option's value, defaults included; all are JSON values."""
    seed: int = 0
    metric: str = ""
    space: str = ""
    plugin: str = ""
    """The package that supplied the method, and its version."""
    supervised: bool = False
    """The labels had a part in it."""
    exact: bool = True
    collapsed: bool = False
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    model: Mapping[str, Array] = field(default_factory=dict, repr=False)
    """The fitted parameters that place new rows: arrays of numbers."""
    fitted_rows: Array | None = field(default=None, repr=False)
    """The rows that the method was fitted on, where that was not all of them."""
    centres: Mapping[str, Array] = field(default_factory=dict, repr=False)
    """Named points to draw with the rows, such as class centres."""
    explanation: Explanation | None = field(default=None, repr=False)
    axes: tuple[str, ...] | None = field(default=None, repr=False)
    """A title for each axis; `()` where the axes mean nothing; None where the method does not say."""
    set_aside: Array | None = field(default=None, repr=False)
    """Rows with a wild cell. They were placed after the fit, and had no part in the columns' scales."""
    stochastic: bool = field(default=False, repr=False)
    """Another seed would give another layout."""
    gradations: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    """For each column whose categories the study lists in another order, the order that `model` expects."""
    placer: Callable[[Any], Array] | None = field(default=None, repr=False)
    """What `transform` calls. Not saved: it is made again from `model` when a study is opened."""

    @property
    def dims(self) -> int:
        return int(self.positions.shape[1])

    def transform(self, new_rows: Any) -> Array:
        """Positions for new rows, in any form that `load` reads. Columns are matched by name."""
        if self.placer is None:
            raise InputError(
                f"The layout {self.name!r} cannot place new rows. Embed old and new rows together."
            )
        return self.placer(new_rows)


@dataclass(frozen=True, eq=False)
class Score:
    """One layout's figures under one criterion. A figure that does not exist is NaN."""

    layout: str
    criterion: str
    """The criterion's name, with any options that were set: `lcmc` or `lcmc:k=5`."""
    value: float = nan
    """The figure that ranks: from held-out rows where `held_out` says so, else equal to `fitted`."""
    fitted: float = nan
    """The figure on all rows."""
    chance: float = nan
    low: float = nan
    high: float = nan
    """`low` and `high` bound a 95% interval, where splits or samples were used."""
    chance_margin: float = field(default=0.0, repr=False)
    """Half of the range about `chance` that holds 95% of shuffled figures; 0 where that is not known."""
    chance_shuffles: int = field(default=0, repr=False)
    """How many shuffles gave that range; 0 if a formula did."""
    row_error: float = field(default=0.0, repr=False)
    """The standard error of the mean of `per_point`, as if the rows were independent."""
    seed: int = field(default=0, repr=False)
    """Of its splits and samples."""
    exact: bool = True
    """No sample stood in for the rows or pairs."""
    held_out: bool = False
    ranked: bool = True
    """False for the data itself, and for a figure that may flatter its layout."""
    error: str = ""
    """Why there is no figure."""
    note: str = ""
    in_words: str = field(default="", repr=False)
    """`value` in plain words, to follow the layout's name: "keeps 9 of each row's 20 nearest rows"."""
    apart: tuple[str, ...] = field(default=(), repr=False)
    """The classes that it tells from every other class, where the criterion can say."""
    summary: str = field(default="", repr=False)
    higher_is_better: bool = field(default=True, repr=False)
    perfect: float = field(default=nan, repr=False)
    """The best that the criterion can be; infinite if it has no bound."""
    aspect: Aspect = field(default="other", repr=False)
    priority: int = field(default=100, repr=False)
    """Lower is shown first, and the lowest of an aspect decides its ranking."""
    featured: bool = field(default=False, repr=False)
    """Captions show it beside the criteria that decide, and charts of the classes show it first."""
    reads_labels: bool = field(default=False, repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    plugin: str = field(default="", repr=False)
    per_class: Mapping[str, float] = field(default_factory=dict)
    """Of the fitted figure."""
    per_point: Array | None = field(default=None, repr=False)
    """A value for each row, in the input's order; NaN for a row that was not measured."""
    details: Mapping[str, Array] = field(default_factory=dict, repr=False)
    """Further arrays. The renderer and the report know these:

    `group` (each row's group, −1 for none), `shell` (1 for a shell row), `links` (pairs of related rows);
    `curve` (columns k and R_NX(k)); `shepard` (columns of distances in the data and in the layout).
    """
    replicates: Array | None = field(default=None, repr=False)
    """`value` on each split, or batch of sampled rows. Those of one seed pair across layouts."""

    @property
    def margin(self) -> float:
        """The interval's longer arm; NaN where there is no interval."""
        return max(self.high - self.value, self.value - self.low)


@dataclass(frozen=True)
class Trial:
    """One setting that `tune` tried."""

    method: str
    """The embedder's name."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The value of each option that was searched."""
    criterion: str = ""
    value: float = nan
    """The search's own score, which may flatter; NaN if the trial failed."""
    rows: int = 0
    """How many rows it was scored on."""
    seconds: float = 0.0
    error: str = ""
    higher_is_better: bool = True
    log_options: tuple[str, ...] = ()
    """The options that were searched on a logarithmic scale."""


@dataclass(eq=False, repr=False)
class Results:
    """Everything that a study holds."""

    data: Dataset
    layouts: dict[str, Layout] = field(default_factory=dict)
    scores: list[Score] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Methods and criteria that do not suit the data, each with the reason."""
    failures: dict[str, str] = field(default_factory=dict)
    """Layouts that were tried and failed, each with the reason."""
    commands: list[str] = field(default_factory=list)
    """The commands or calls that made the study, in order."""
    seed: int = 0
    """Of the splits and samples."""
    cautions: list[str] = field(default_factory=list)
    """What could make this comparison mislead, as sentences. None quotes a cell."""
    winner: str | None = None
    """The layout that `tune` chose."""
    trials: list[Trial] = field(default_factory=list)
    """What `tune` tried, in order."""

    @property
    def leaders(self) -> dict[str, list[str]]:
        """For each aspect, the layouts that share first place; none if none is shown to beat chance."""
        from glyphfold.results.ranking import leaders

        return leaders(self)

    @property
    def best(self) -> str | None:
        """The name of the layout to look at first; None if there is no layout."""
        from glyphfold.results.ranking import best_first

        return next(iter(best_first(self)), None)

    @property
    def usual_dims(self) -> int | None:
        """The dimensions that all its layouts have, if they agree: only such layouts are ranked together."""
        dims = {layout.dims for layout in self.layouts.values()}
        return dims.pop() if len(dims) == 1 else None

    def layout(self, name: str) -> Layout:
        """The layout of that name, or the only one made by that method."""
        made = [layout for layout in self.layouts.values() if layout.method == name]
        if name not in self.layouts and len(made) != 1:
            raise unknown_name("layout", name, self.layouts)
        return self.layouts.get(name) or made[0]

    def scores_of(self, layout: str) -> dict[str, Score]:
        """A layout's scores by criterion, the most telling first."""
        found = sorted((s for s in self.scores if s.layout == layout), key=lambda s: s.priority)
        return {score.criterion: score for score in found}

    def records(self) -> list[dict[str, Any]]:
        """The rows of `table`: one for each score, and one for each layout that failed."""
        failed = [Score(name, "", error=reason) for name, reason in self.failures.items()]
        from glyphfold.results.ranking import all_standings

        standings = all_standings(self)
        return [self._record(s, standings.get((s.layout, s.criterion))) for s in (*self.scores, *failed)]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each layout and criterion."""
        import pandas as pd

        table = pd.DataFrame(self.records(), columns=list(self._record(Score("", ""), None)))
        return table.astype({"rank": float, "beats_chance": bool})

    def _record(self, score: Score, standing: Standing | None) -> dict[str, Any]:
        shown = ("layout", "criterion", "value", "fitted", "chance", "low", "high", "exact", "held_out")
        layout = self.layouts.get(score.layout)
        return {name: getattr(score, name) for name in shown} | {
            "collapsed": layout is not None and layout.collapsed,
            "note": score.error or score.note,
            "rank": standing.rank if standing else None,
            "beats_chance": standing is not None and standing.beats_chance,
        }
