"""How often the verdict and the cautions claim what is not there, and how often they find what is.

    python -m benchmarks.verdicts [RUNS] [WORD]

Each case is simulated RUNS times (20 by default) from the seeds 0, 1, 2… WORD picks the cases that have it
in their name. Columns are N(0, 1) unless a case says otherwise. The tests run a few seeds of the same cases.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import glyphfold as gf
from glyphfold.dataset import Array

Case = Callable[[np.random.Generator], bool]
"""Simulates one data set, and says whether the claim in question was made."""

METHODS = ("pca", "mds", "lda", "linear", "nonlinear")


def study_of(values: Any, labels: Any = None, methods: Any = METHODS, **options: Any) -> gf.Study:
    return gf.compare(values, methods and list(methods), label=labels, dims=2, **options)


def separates(values: Array, labels: Array, methods: Any = METHODS, **options: Any) -> bool:
    return bool(study_of(values, labels, methods, criteria=["balanced-vote"], **options).leaders["classes"])


def rare_class(rng: np.random.Generator, shift: float, methods: Any = METHODS) -> bool:
    values, labels = rng.standard_normal((1000, 6)), np.arange(1000) < 40
    values[labels, 0] += shift
    return separates(values, labels, methods)


def visits(rng: np.random.Generator, shift: float, patients: int = 24) -> tuple[Array, Array, Array]:
    """Eight visits of each patient, who differ twice as much as their visits do. Arms are drawn by lot."""
    patient, arms = np.repeat(np.arange(patients), 8), rng.permutation(patients) % 2
    values = rng.standard_normal((patients, 6))[patient] + 0.5 * rng.standard_normal((len(patient), 6))
    values[:, 0] += shift * arms[patient]
    return values, arms[patient], patient


def repeated_visits(rng: np.random.Generator, shift: float, methods: Any = METHODS) -> bool:
    values, arms, patient = visits(rng, shift)
    return separates(values, arms, methods, group=patient)


def before_and_after(rng: np.random.Generator, shift: float, methods: Any = METHODS) -> bool:
    """20 patients have four visits before a treatment and four after. Each period has its own offset."""
    period = np.repeat(np.arange(40), 4)
    values = rng.standard_normal((20, 6))[period // 2] + rng.standard_normal((40, 6))[period]
    values += 0.3 * rng.standard_normal(values.shape)
    values[:, 0] += shift * (period % 2)
    return separates(values, period % 2, methods, group=period // 2)


def copied_rows(rng: np.random.Generator, shift: float, methods: Any = METHODS) -> bool:
    values, labels = rng.standard_normal((60, 6)), np.arange(60) % 2
    values[:, 0] += shift * labels
    return separates(np.repeat(values, 4, axis=0), np.repeat(labels, 4), methods)


def wide(rng: np.random.Generator, shift: float) -> bool:
    values, labels = rng.standard_normal((80, 200)), np.arange(80) % 2
    values[:, :10] += shift * labels[:, None]
    return separates(values, labels, ("pca", "lda", "linear"))


def many_rows(rng: np.random.Generator, shift: float, criteria: Any = None) -> bool:
    """Whether any criterion of the classes says that pca beats chance."""
    values, labels = rng.standard_normal((21_000, 2)), rng.integers(2, size=21_000)
    values[:, 0] += shift * labels
    criteria = criteria or [
        "balanced-vote",
        "knn-accuracy",
        "distance-consistency",
        "compactness",
        "silhouette",
    ]
    return bool(study_of(values, labels, ["pca"], criteria=criteria).table["beats_chance"].any())


def twelve_layouts(rng: np.random.Generator, shift: float, criteria: Any = None) -> bool:
    """Whether any of twelve random layouts leads on anything. One of them shows a column of the data."""
    values, labels = rng.standard_normal((200, 5)), rng.integers(2, size=200)
    layouts = {f"random {number}": rng.standard_normal((200, 2)) for number in range(12)}
    layouts["random 0"][:, 0] += shift * labels
    criteria = criteria or ["recall", "pearson", "balanced-vote"]
    return any(study_of(values, labels, [], layouts=layouts, criteria=criteria).leaders.values())


def one_class_of_eight(rng: np.random.Generator, shift: float) -> tuple[str, ...]:
    """The classes that the verdict names."""
    values, labels = rng.standard_normal((400, 6)), np.array(list("ABCDEFGH"))[np.arange(400) % 8]
    values[labels == "C", 0] += shift
    words = (
        study_of(values, labels, ("pca", "lda"), criteria=["balanced-vote"]).verdict.replace(",", "").split()
    )
    return tuple(name for name in "ABCDEFGH" if name in words)


def wide_distances(rng: np.random.Generator, criterion: str) -> bool:
    """Whether pca or mds, and not linear, leads on the distances of 80×500 with two clusters."""
    values, labels = rng.standard_normal((80, 500)), rng.permutation(80) % 2
    values[:40, :25] += 1.5
    leaders = study_of(values, labels, ("pca", "mds", "linear"), criteria=[criterion]).leaders["distances"]
    return bool(leaders) and "linear" not in leaders


def digits(rng: np.random.Generator) -> Array:
    from sklearn.datasets import load_digits

    return np.asarray(rng.permutation(load_digits().data)[:500])


def seeds_told_apart(rng: np.random.Generator) -> bool:
    """Four seeds of umap, given as positions made elsewhere, so that nothing says they are seeds."""
    values = digits(rng)
    layouts = {str(seed): gf.embed(values, "umap", dims=2, seed=seed).positions for seed in range(4)}
    return len(study_of(values, None, [], layouts=layouts, criteria=["recall"]).leaders["neighbourhoods"]) < 4


def seeds_beat_pca(rng: np.random.Generator) -> bool:
    methods = [f"umap:seed={seed}" for seed in range(4)]
    leaders = study_of(digits(rng), None, [*methods, "pca"], criteria=["recall"]).leaders["neighbourhoods"]
    return sorted(leaders) == methods


def table(rng: np.random.Generator, rows: int = 300) -> pd.DataFrame:
    """An ordinary table: six related numbers, a category, and two overlapping classes."""
    label, factor = rng.integers(2, size=rows), rng.standard_normal((rows, 2))
    factor[:, 0] += 1.5 * label
    values = factor @ rng.standard_normal((2, 6)) + 0.7 * rng.standard_normal((rows, 6))
    frame = pd.DataFrame(values, columns=list("abcdef"))
    return frame.assign(
        site=rng.choice(["north", "south", "east"], rows), label=np.array(["no", "yes"])[label]
    )


def cautions_of(frame: pd.DataFrame, **reading: Any) -> list[str]:
    return gf.compare(frame, [], criteria=[], label="label", **reading).cautions


def cautioned(
    rng: np.random.Generator, spoil: Callable[..., pd.DataFrame], words: str, **reading: Any
) -> bool:
    return any(words in caution for caution in cautions_of(spoil(rng, table(rng)), **reading))


def with_leak(rng: np.random.Generator, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(payout=(frame["label"] == "yes") * rng.gamma(4, size=len(frame)))


def with_group(rng: np.random.Generator, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(cage=2 * rng.integers(10, size=len(frame)) + (frame["label"] == "yes"))


def with_drift(rng: np.random.Generator, frame: pd.DataFrame) -> pd.DataFrame:
    """An AR(1) series at 0.97, in six blocks that are labelled by lot."""
    from scipy.signal import lfilter

    series = pd.DataFrame(
        lfilter([1], [1, -0.97], rng.standard_normal((300, 6)), axis=0), columns=list("abcdef")
    )
    return series.assign(label=np.repeat(rng.permutation(6) % 2, 50))


def with_wild_cell(rng: np.random.Generator, frame: pd.DataFrame) -> pd.DataFrame:
    frame.loc[rng.integers(len(frame)), "c"] = 9000
    return frame


def with_large_units(rng: np.random.Generator, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(a=100 * frame["a"])


def with_shuffled_columns(rng: np.random.Generator, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.apply(rng.permutation)


def both_sides(case: Callable[..., bool], shift: float) -> tuple[Case, Case]:
    return partial(case, shift=0), partial(case, shift=shift)


def caution(spoil: Callable[..., pd.DataFrame], words: str, **reading: Any) -> tuple[Case, Case]:
    on = partial(cautioned, words=words)
    return partial(on, spoil=lambda _, frame: frame), partial(on, spoil=spoil, **reading)


CASES: dict[str, tuple[Case | None, Case]] = {
    "40 of 1,000×6 rows, shifted by 1.5": both_sides(rare_class, 1.5),
    "24 patients × 8 visits, arms 3 apart": both_sides(repeated_visits, 3),
    "the same, with every default method": both_sides(partial(repeated_visits, methods=None), 3),
    "the same, with pca alone": both_sides(partial(repeated_visits, methods=["pca"]), 3),
    "20 patients before and after, 4 apart": both_sides(before_and_after, 4),
    "60 rows copied 4 times, 2 apart": both_sides(copied_rows, 2),
    "80×200, ten columns 1.5 apart": both_sides(wide, 1.5),
    "21,000×2, 0.3 apart, by any of five criteria": both_sides(many_rows, 0.3),
    "twelve random layouts, one 1.5 apart": both_sides(twelve_layouts, 1.5),
    "one class of eight named, 4 apart": (
        lambda rng: bool(set(one_class_of_eight(rng, 4)) - {"C"}),
        lambda rng: one_class_of_eight(rng, 4) == ("C",),
    ),
    "80×500 distances, by pearson": (None, partial(wide_distances, criterion="pearson")),
    "80×500 distances, by stress": (None, partial(wide_distances, criterion="stress")),
    "four seeds of umap; pca loses": (seeds_told_apart, seeds_beat_pca),
    "caution: a column gives the label away": caution(with_leak, "the label away"),
    "caution: a column looks like a group": caution(with_group, "looks like a group"),
    "caution: rows drift": caution(with_drift, "drift"),
    "caution: a wild cell": caution(with_wild_cell, "wild cell"),
    "caution: a column dominates": caution(with_large_units, "most of the distances", metric="euclidean"),
    "caution: unrelated columns": caution(with_shuffled_columns, "unrelated"),
}
"""Each case with nothing to find, and with a clear effect."""


def claims(case: Case, runs: int) -> int:
    return sum(case(np.random.default_rng(seed)) for seed in range(runs))


def main(runs: str = "20", word: str = "") -> None:
    print(f"{f'of {runs} runs':<48} false  found")
    for name, sides in CASES.items():
        if word in name:
            false, found = ("" if side is None else claims(side, int(runs)) for side in sides)
            print(f"{name:<48} {false:>5}  {found:>5}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
