"""The words that set some texts apart from the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from glyphfold.analysis.conditions import LEAST_EFFECT, Finding, Selection
from glyphfold.dataset import FEWEST_SHARING, Array, Categories, Dataset, Matrix

# Two characters or more with a letter among them, so "3D", "C++" and "e-mail" but not "2024" or "1.5".
_WORD = r"\b(?=[\w-]*[^\W\d_])\w(?:\+\+|[\w-]*\w)(?:['’]\w+)?"
_READ = 1000  # characters of each text
_PLURALS = (("ies", "y"), ("s", ""), ("es", ""), ("'s", ""), ("’s", ""))
_MEANINGFUL = "amount bill computer cry empty fire interest mill system thick thin"


def stop_words() -> frozenset[str]:
    """The English words that say nothing of a topic: scikit-learn's list, less the few that do."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS.difference(_MEANINGFUL.split()))


def names_column(data: Dataset) -> str:
    """The column that the rows' names are from, or "name"."""
    for name, column in data.attributes.items():
        if isinstance(column, np.ndarray) and np.array_equal(column, data.row_names):  # type: ignore[arg-type]
            return name
    return "name"


def text_columns(data: Dataset, rows: Array) -> dict[str, Array]:
    """The columns, and the row names, that hold varied texts of several words, the longest first.

    The first of `rows` decide. A column is given whole.
    """
    columns = {
        name: column
        for name, column in data.attributes.items()
        if not isinstance(column, Categories) and column.dtype.kind != "f"
    }
    if data.row_names is not None:
        columns.setdefault(names_column(data), data.row_names)
    lengths = {}
    for name, column in columns.items():
        texts = [text for text in column[rows[:1000]].tolist() if text]
        words = np.mean([len(text.split()) for text in texts] or [0])
        if words >= 4 or (words >= 1.8 and len(set(texts)) > len(texts) / 4):
            lengths[name] = words
    return {name: columns[name] for name in sorted(lengths, key=lambda name: -lengths[name])}


class WordColumn:
    """Conditions such as `text has "font"`. A word's cases and its plural count as one word."""

    def __init__(self, name: str, texts: Array, weights: Array) -> None:
        self.name, self._weights = name, weights
        self.texts = [text[:_READ] for text in texts.tolist()]

    @cached_property
    def _index(self) -> tuple[list[str], Matrix, Array]:
        """The words, which texts have each, and the weight of those texts."""
        from scipy.sparse import csr_array
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(lowercase=False, token_pattern=_WORD, binary=True)
        counts = csr_array(counter.fit_transform([*self.texts, "the"]))[:-1]  # never an empty vocabulary
        spellings, uses = counter.get_feature_names_out().tolist(), counts.sum(axis=0)
        known, skipped = {word.casefold() for word in spellings}, stop_words()
        forms: dict[str, list[int]] = {}
        for column, spelling in enumerate(spellings):
            word = spelling.casefold()
            if word.replace("’", "'").split("'")[0] not in skipped and not word.endswith(("n't", "n’t")):
                forms.setdefault(_singular(word, known), []).append(column)
        common = [columns for columns in forms.values() if sum(uses[c] for c in columns) >= FEWEST_SHARING]
        pairs = np.array([(c, word) for word, columns in enumerate(common) for c in columns], int)
        merge = csr_array((np.ones(len(pairs)), pairs.reshape(-1, 2).T), (len(spellings), len(common)))
        has = (counts @ merge).sign()
        shared = np.flatnonzero(has.sum(axis=0) >= FEWEST_SHARING)
        words = [_usual_spelling({spellings[c]: uses[c] for c in common[word]}) for word in shared]
        return words, has[:, shared].tocsr(), self._weights @ has[:, shared]

    @cached_property
    def _by_word(self) -> Matrix:
        return self._index[1].T.tocsr()

    def findings(self, selection: Selection, least: float = LEAST_EFFECT) -> Iterator[Finding]:
        words, has, totals = self._index
        inside, outside = selection.shares(selection.weights @ has[selection.rows], totals)
        found = np.flatnonzero(inside - outside >= least)
        found = found[selection.stands_out(inside[found], outside[found], len(words), least)]
        for word in found[np.argsort(outside[found] - inside[found], kind="stable")][:50]:
            condition, holds = f'{self.name} has "{words[word]}"', partial(self._has, word)
            yield Finding(self.name, condition, inside[word], outside[word], holds, words[word])

    def _has(self, word: int) -> Array:
        by_word, has = self._by_word, np.zeros(len(self.texts), bool)
        has[by_word.indices[by_word.indptr[word] : by_word.indptr[word + 1]]] = True
        return has


def _singular(word: str, known: set[str]) -> str:
    """Only where the singular occurs too, so that "news" and "DNS" stay as they are."""
    for plural, singular in _PLURALS:
        stem = word.removesuffix(plural) + singular
        if word.endswith(plural) and len(stem) > 2 and stem in known and word != "news":
            return stem
    return word


def _usual_spelling(uses: dict[str, int]) -> str:
    """The commonest, but without a capital that may only begin a sentence."""
    merged = Counter[str]()
    for spelling, count in uses.items():
        lower = spelling.lower()
        merged[lower if spelling.istitle() and 8 * uses.get(lower, 0) >= count else spelling] += count
    return merged.most_common(1)[0][0]
