"""Names for regions, from what sets their rows apart."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import permutations
from math import log

import numpy as np

from glyphfold.analysis.conditions import Finding, Selection
from glyphfold.analysis.describing import Describer, rows_to_examine
from glyphfold.analysis.sampling import stratified
from glyphfold.analysis.words import WordColumn, names_column
from glyphfold.dataset import FEWEST_SHARING, Array, Dataset

_PARTS = 3
_LEAST_WORD_EFFECT = 0.04  # a broad topic has no word in a tenth of its texts
_LONGEST = 42  # characters, past which a name takes no further part


class Namer:
    """Words for texts, a rule for a table, the top features for counts, or else the commonest label.

    `rows` is the canonical order, and `clumps` has the clump of each of those. With `columns`, a name
    holds no value of any other column than those, the label and the row names.
    """

    def __init__(self, data: Dataset, rows: Array, clumps: Array, columns: Collection[str] | None) -> None:
        sample = stratified(clumps, rows_to_examine(data) // 2, 60)
        self._data, self._clumps, self._columns = data, sample.sets, columns
        self._rows = rows[sample.places]
        self._describer = Describer(data, self._rows, sample.weights)
        self._texts = [
            c for c in self._describer.texts if c.name == names_column(data) or self._shows(c.name)
        ]
        self._used: dict[bytes, tuple[str, set[str]]] = {}
        """For each set of clumps that has been named: its name, and the words of it and its parents."""
        names = [] if data.row_names is None else data.row_names[self._rows[:200]].tolist()
        words = bool(names) and np.mean([name.isalpha() for name in names]) > 0.7
        self.quotes_rows = bool(
            words and self._describer.anonymous and data.labels is None and not self._texts
        )

    def name(self, clumps: Array, parent: Array, typical: Array) -> str:
        """A name for the rows of some clumps, or "". Name `parent`, the region that holds them, first."""
        if clumps.tobytes() in self._used:
            return self._used[clumps.tobytes()][0]
        if self.quotes_rows and self._data.row_names is not None:
            return _joined(self._data.row_names[typical].tolist())
        describer, data = self._describer, self._data
        selection = Selection(np.flatnonzero(np.isin(self._clumps, clumps)), describer.weights)
        used = set(self._used.get(parent.tobytes(), ("", set()))[1])

        def words() -> str:
            return next(filter(None, (_words(column, selection, used) for column in self._texts)), "")

        def features() -> str:
            return "" if describer.anonymous and not describer.tallies else self._features(selection, used)

        def label() -> str:
            return self._label(selection)

        def metadata() -> str:
            return self._rule(describer.of_metadata(selection), selection)

        table = data.named and data.kind == "features" and not (describer.anonymous or describer.counts)
        ways = (features, words, label, metadata) if table else (words, label, metadata, features)
        if describer.counts and data.named and data.kind == "features":
            ways = (words, features, label, metadata)
        name = next(filter(None, (way() for way in ways)), "")
        self._used[clumps.tobytes()] = name, used
        return name

    def _shows(self, column: str) -> bool:
        return self._columns is None or column in self._columns

    def _features(self, selection: Selection, used: set[str]) -> str:
        describer = self._describer
        if not describer.counts:
            return self._rule(describer.of_features(selection, 12), selection)
        found = describer.of_features(selection, 8, high_only=True)
        high = [replace(f, gist=f.gist.removeprefix("high ")) for f in found if f.gist.startswith("high ")]
        chosen = [finding.gist for finding in _most_telling(high, used)[:_PARTS]]
        used.update(chosen)
        return _joined(chosen)

    def _label(self, selection: Selection) -> str:
        classes = self._data.labels or self._data.predictions
        if classes is None:
            return ""
        codes = classes.codes[self._rows[selection.rows]]
        weights = np.bincount(codes + 1, selection.weights, len(classes.names) + 1)[1:]
        weights *= classes.counts >= FEWEST_SHARING
        return classes.names[np.argmax(weights)] if weights.any() else ""

    def _rule(self, findings: Iterable[Finding], selection: Selection) -> str:
        """Conditions are added while together they pick out the rows better, by the F1 score."""
        usable = [finding for finding in findings if finding.gist or self._shows(finding.column)]
        usable = sorted(usable, key=lambda finding: -finding.effect)[:10]
        if not usable:
            return ""
        weights, masks = self._describer.weights, np.array([finding.holds() for finding in usable])
        rows, best, parts = np.arange(len(weights)), 0.0, list[str]()
        inside = np.zeros(len(weights))
        inside[selection.rows] = selection.weights
        while len(parts) < _PARTS:
            hits, covered = (masks[:, rows] @ np.column_stack([inside[rows], weights[rows]])).T
            scores = 2 * hits / (covered + selection.weights.sum())
            scores *= hits >= 0.5 * inside[rows].sum()  # a name must be true of most of its rows
            chosen = int(np.argmax(scores))
            if scores[chosen] < (1 + 0.07 * len(parts)) * best + 1e-9:
                break
            finding, best, rows = usable[chosen], scores[chosen], rows[masks[chosen, rows]]
            parts.append(finding.condition if self._shows(finding.column) else finding.gist)
        return _joined(parts)


def _words(column: WordColumn, selection: Selection, used: set[str]) -> str:
    """The most telling words. Two that mostly follow each other are written as a phrase."""
    found = _most_telling(list(column.findings(selection, _LEAST_WORD_EFFECT)), used)
    parts = [f.gist for f in found[:_PARTS] if _weight(f, used) >= 0.15 * _weight(found[0], used)]
    used.update(parts)
    texts = "\n".join(column.texts[row] for row in selection.rows[:200]).casefold()
    for first, second in permutations(list(parts), 2):
        stems = [word.casefold().removesuffix("s") for word in (first, second)]
        together = len(re.findall(r"{}s? {}".format(*map(re.escape, stems)), texts))
        left = next(part for part in parts if first in part.split())
        right = next(part for part in parts if second in part.split())
        fits = left != right and left.endswith(first) and right.startswith(second)
        if fits and together > 0.5 * min(texts.count(stem) for stem in stems):
            places = sorted([parts.index(left), parts.index(right)])
            parts[places[0]] = f"{left} {right}"
            del parts[places[1]]
    return _joined(parts)


def _most_telling(findings: list[Finding], used: set[str]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -_weight(finding, used))


def _weight(finding: Finding, used: set[str]) -> float:
    """Common here and rare elsewhere. What already names the larger region around it counts for less."""
    lift = log(1 + finding.inside / (max(finding.outside, 0) + 0.01))
    return finding.effect * lift * (0.3 if finding.gist in used else 1)


def _joined(parts: list[str]) -> str:
    while len(parts) > 1 and len(", ".join(parts)) > _LONGEST:
        parts = parts[:-1]
    return ", ".join(parts)
