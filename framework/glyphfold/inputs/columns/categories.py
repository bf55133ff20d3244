"""Reading a column as categories, named and ordered alike whatever the order of the rows."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from glyphfold.dataset import Array, Categories, natural_order
from glyphfold.errors import listed
from glyphfold.inputs.cells import Cells, distinct
from glyphfold.inputs.limits import MOST_CLASSES
from glyphfold.inputs.messages import Quoting
from glyphfold.inputs.options import Options
from glyphfold.inputs.words import DOUBTFUL, GAPS, fold, identity, tidy

_SAVETXT = re.compile(r"^-?\d\.\d{18}e[-+]\d+$")
"""A number as `numpy.savetxt` writes it."""


def categorise(
    name: str,
    words: Sequence[str],
    rows: Array,
    options: Options,
    gap_words: Collection[str] = (),
    own_order: bool = False,
) -> tuple[Categories, list[str]]:
    """The categories of a column whose row `i` is `words[rows[i]]`, and notes on what was decided.

    `gap_words` are the spellings of a gap in the table's columns of numbers. With `own_order`, the categories
    come in the order of `words`.
    """
    spelt = [_SAVETXT.sub(lambda number: repr(float(number[0])), tidy(word)) for word in words]
    bare = [re.sub(r"^(-?\d+)\.0+$", r"\1", word) for word in spelt]  # 1.0 is 1, but 1.10 is not 1.1
    if not any(re.fullmatch(r"-?\d*\.\d+", word) for word in bare):
        spelt = bare
    keys = list(map(_folded, bare))
    if options.keep_case or _case_is_all(spelt, keys):
        keys = [key if key in GAPS else word for key, word in zip(keys, bare, strict=True)]
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, word, count in zip(keys, spelt, np.bincount(rows, minlength=len(words)), strict=True):
        if count:
            spellings[key][word] += int(count)
    usual = {key: max(seen, key=lambda word: (seen[word], word)) for key, seen in spellings.items()}
    sizes = {usual[key]: seen.total() for key, seen in spellings.items()}
    gaps = _gaps(sizes, options, gap_words)
    names = _in_order([word for word in sizes if word not in gaps], own_order)
    position = {word: code for code, word in enumerate(names)}
    codes = np.array([position.get(usual.get(key, ""), -1) for key in keys], np.int32)[rows]
    merged = sorted(
        f"{' and '.join(map(repr, sorted(seen.keys() - {usual[key]})))} into {usual[key]!r}"
        for key, seen in spellings.items()
        if len(seen) > 1 and usual[key] in position
    )
    note = "In {}, merged {}; --keep-case keeps letter cases apart."
    said = Quoting.of(note.format(name, listed(merged)), note.format(name, "spellings of the same category"))
    notes: list[str] = [said] if merged else []
    for word in sorted(sizes):
        doubted = fold(word) in ("na", "null") or (word in gaps and fold(word) in DOUBTFUL)
        if doubted and not options.missing and any(map(_is_word, sizes)):
            taken = "a gap" if word in gaps else "a category"
            notes.append(f"In {name}, {word!r} is taken as {taken}; --missing lists the words that are gaps.")
    return Categories(name, codes, tuple(names)), notes


def exact_categories(name: str, cells: Cells, without_gaps: bool = False) -> Categories:
    """Each different text as a category.

    Only an empty one is a gap, or `without_gaps` also NA and its like.
    """
    words, rows = distinct(cells)
    spelt = [word.strip() for word in words.to_pylist()]
    kept = dict.fromkeys(word for word in spelt if word and not (without_gaps and _is_gap(word)))
    names = _in_order(list(kept), has_own_order(cells)) if len(kept) <= MOST_CLASSES else sorted(kept)
    position = {word: code for code, word in enumerate(names)}
    return Categories(
        name, np.array([position.get(word, -1) for word in spelt], np.int32)[rows], tuple(names)
    )


def has_own_order(cells: Cells) -> bool:
    """Whether a column lists its categories in an order of its own."""
    return bool(pa.types.is_dictionary(cells.type) and cells.type.ordered)


def has_numbers_as_names(cells: Cells) -> bool:
    """Whether a column of few different texts has two of one value, as 1.1 and 1.10, or 01 and 1, are."""
    words = {re.sub(r"\.0+$", "", word.strip()) for word in cells[:10_000].unique().drop_null().to_pylist()}
    if len(words) > min(500, len(cells) / 2 + 2):
        return False
    values = [value for word in words if isinstance(value := identity(word), float)]
    return len(set(values)) < len(values)


def recode(words: Sequence[str], names: Sequence[str]) -> Array:
    """Each word's position in `names`, however it is spelt, or −1."""
    exact = {name: code for code, name in enumerate(names)}
    alike = {identity(name): code for name, code in exact.items()}
    return np.array([exact.get(tidy(word), alike.get(identity(word), -1)) for word in words], np.int32)


def _in_order(names: list[str], own_order: bool) -> list[str]:
    """Plain alphabetical order is no order of a column's own: pandas gives it to any categorical."""
    return names if own_order and names != sorted(names) else sorted(names, key=natural_order)


def _folded(word: str) -> str:
    """Nan is a name. No program writes a missing number so."""
    return word if word == "Nan" else fold(word)


def _is_gap(word: str) -> bool:
    return len(word) < 10 and (_folded(word) in GAPS or word in ("NA", "None", "null", "NULL"))


def _is_word(word: str) -> bool:
    key = identity(word)
    return isinstance(key, str) and key not in GAPS and key not in DOUBTFUL


def _case_is_all(words: Sequence[str], keys: Sequence[str]) -> bool:
    """Short codes that differ in nothing but case, as the genotypes AA, Aa and aa do."""
    return len(set(keys) - GAPS) == 1 and all(len(word) <= 2 for word in words)


def _gaps(sizes: dict[str, int], options: Options, gap_words: Collection[str]) -> set[str]:
    """The words that name no category.

    A doubtful one, such as NA, is a gap among numbers. Among words it must be uncommon, and either
    occur once or be how this table spells a missing number.
    """
    given = {identity(str(word)) for word in options.missing}
    gaps = {word for word in sizes if _folded(word) in GAPS or identity(word) in given}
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
