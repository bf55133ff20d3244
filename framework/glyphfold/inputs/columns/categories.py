"""Reading a column as categories, named and ordered alike whatever the order of the rows."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from glyphfold.dataset import Array, Categories
from glyphfold.errors import listed
from glyphfold.inputs.options import Options
from glyphfold.inputs.words import DOUBTFUL, GAPS, fold, identity, tidy


def categorise(
    name: str, words: Sequence[str], rows: Array, options: Options, gap_words: Collection[str] = ()
) -> tuple[Categories, list[str]]:
    """The categories of a column whose row `i` is `words[rows[i]]`, and notes on what was decided.

    `gap_words` are the spellings of a gap in the table's columns of numbers.
    """
    spelt = [re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(word)) for word in words]
    keys = [identity(word) for word in spelt]
    if options.keep_case or _case_is_all(spelt, keys):
        keys = [
            key if key in GAPS or not isinstance(key, str) else word
            for key, word in zip(keys, spelt, strict=True)
        ]
    spellings: defaultdict[str | float, Counter[str]] = defaultdict(Counter)
    for key, word, count in zip(keys, spelt, np.bincount(rows, minlength=len(words)), strict=True):
        if count:
            spellings[key][word] += int(count)
    usual = {key: max(seen, key=lambda word: (seen[word], word)) for key, seen in spellings.items()}
    sizes = {usual[key]: seen.total() for key, seen in spellings.items()}
    gaps = _gaps(sizes, options, gap_words)
    names = sorted(sizes.keys() - gaps, key=_order)
    position = {word: code for code, word in enumerate(names)}
    codes = np.array([position.get(usual.get(key, ""), -1) for key in keys], np.int32)[rows]
    merged = sorted(
        f"{' and '.join(map(repr, sorted(seen.keys() - {usual[key]})))} into {usual[key]!r}"
        for key, seen in spellings.items()
        if len(seen) > 1 and usual[key] in position
    )
    notes = [f"In {name}, merged {listed(merged)}; --keep-case keeps letter cases apart."] if merged else []
    for word in sorted(sizes):
        doubted = fold(word) in ("na", "null") or (word in gaps and fold(word) in DOUBTFUL)
        if doubted and not options.missing and any(map(_is_word, sizes)):
            taken = "a gap" if word in gaps else "a category"
            notes.append(f"In {name}, {word!r} is taken as {taken}; --missing lists the words that are gaps.")
    return Categories(name, codes, tuple(names)), notes


def recode(words: Sequence[str], names: Sequence[str]) -> Array:
    """Each word's position in `names`, however it is spelt, or −1."""
    exact = {name: code for code, name in enumerate(names)}
    alike = {identity(name): code for name, code in exact.items()}
    return np.array([exact.get(tidy(word), alike.get(identity(word), -1)) for word in words], np.int32)


def _order(word: str) -> tuple[float, str, str]:
    key = identity(word)
    return (np.inf, key, word) if isinstance(key, str) else (key, "", word)


def _is_word(word: str) -> bool:
    key = identity(word)
    return isinstance(key, str) and key not in GAPS and key not in DOUBTFUL


def _case_is_all(words: Sequence[str], keys: Sequence[str | float]) -> bool:
    """Short codes that differ in nothing but case, as the genotypes AA, Aa and aa do."""
    return len(set(keys) - GAPS) == 1 and all(len(word) <= 2 for word in words)


def _gaps(sizes: dict[str, int], options: Options, gap_words: Collection[str]) -> set[str]:
    """The words that name no category.

    A doubtful one, such as NA, is a gap among numbers. Among words it must be uncommon, and either
    occur once or be how this table spells a missing number.
    """
    given = {identity(str(word)) for word in options.missing}
    gaps = {word for word in sizes if fold(word) in GAPS or identity(word) in given}
    doubtful = {word for word in sizes if fold(word) in DOUBTFUL}
    others = [word for word in sizes if word not in gaps and word not in doubtful]
    if given or len(others) < 2:
        return gaps
    numeric, largest = not any(map(_is_word, others)), max(sizes[word] for word in others)
    for word in doubtful:
        uncommon = 2 * sizes[word] < largest
        among_numbers = numeric and (uncommon or fold(word) != "none")  # none, 1, 2 may be a scale
        if among_numbers or (uncommon and (sizes[word] == 1 or fold(word) in gap_words)):
            gaps.add(word)
    return gaps
