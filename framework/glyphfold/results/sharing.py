"""A copy of a study whose texts are fit to send on: no folder, no quoted cell, no rare category."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from glyphfold.dataset import FEWEST_SHARING, Categories, Dataset, dense
from glyphfold.results.merging import free_name
from glyphfold.results.records import Explanation, Layout, Results, Score

Shared = TypeVar("Shared", bound=Results)

_NO_FORMULAS = "The formulas name a category that few rows share. See them with `glyphfold explain`."
# The folders of an absolute path, which a suffix and a space end; or those before a file's name.
_FOLDERS = re.compile(
    r"""(?<![^\s'"(=])(?:(?:~|[A-Za-z]:)?[/\\]+(?:(?!\s)(?:(?!\.\w+\s)[^\n/\\'",;:])+[/\\]+)+"""
    r"""|(?:[^\s/\\'",;:=()]+[/\\]+)+(?=[^\s/\\'"]+\.[A-Za-z]))"""
)
_WORD = re.compile(r"""'[^']*'|"[^"]*"|[^\s'"]+""")
_WORD_FOLDERS = re.compile(r"""^(['"]?(?:[^/\\]*=)?).*[/\\](?=[^/\\'"])""")
_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_MISSING = re.compile(
    rf"""(--missing[ =]|missing=)(?:[\[(](?:{_QUOTED}|[^\])])*[\])]|(?:{_QUOTED}|[^\s,)])+)"""
    rf"""|(?=['"]--missing=){_QUOTED}+"""
)


def shareable(results: Shared, *, categories: bool = True) -> Shared:
    """A copy to write a report or a page from. Every figure, position and row is as it was.

    Paths lose their folders, and the reader's notes give way to those that quote no cell. Unless
    `categories` is false, classes and categories that fewer than five rows share lose their names.
    """
    rare = _RareNames(results.data, categories)
    names: dict[str, str] = {}
    for name in results.layouts:
        names[name] = free_name(without_folders(name), set(names.values()))
    shared = copy(results)
    shared.data = _data(results.data, rare)
    shared.layouts = {names[n]: _layout(layout, names[n], rare) for n, layout in results.layouts.items()}
    shared.scores = [_score(score, names.get(score.layout, score.layout), rare) for score in results.scores]
    shared.left_out, shared.failures = (
        {without_folders(name): rare.clean(reason) for name, reason in reasons.items()}
        for reasons in (results.left_out, results.failures)
    )
    shared.commands = [rare.hide(_command(command, results.data)) for command in results.commands]
    shared.cautions = [rare.clean(caution) for caution in results.cautions]
    shared.winner = results.winner and names.get(results.winner)
    shared.trials = [replace(trial, error=rare.clean(trial.error)) for trial in results.trials]
    return shared


def without_folders(text: str) -> str:
    """The text, with each path in it cut to its last part."""
    return _FOLDERS.sub("", text)


class _RareNames:
    """Stand-ins for the names of the classes and categories that few rows share."""

    def __init__(self, data: Dataset, wanted: bool) -> None:
        sizes: dict[str, int] = dict.fromkeys(data.probability_names, FEWEST_SHARING)
        for classes in filter(None, (data.predictions, data.labels)):  # a label's own count decides
            sizes |= {name: n for name, n in zip(classes.names, classes.counts, strict=True) if n}
            sizes |= {name: 0 for name in classes.names if name not in sizes}
        rare = [name for name, size in sizes.items() if wanted and size < FEWEST_SHARING]
        self.classes = {name: f"rare class {number}" for number, name in enumerate(rare, 1)}
        self.indicators: dict[str, str] = {}
        """For the names `column=category` of 0/1 columns."""
        for index in data.nominal if wanted else ():
            column, codes = data.columns[index], dense(data.values[:, [index]])[:, 0]
            names = column.gradations or ()
            counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(names))
            for number, code in enumerate(np.flatnonzero(counts < FEWEST_SHARING), 1):
                self.indicators[f"{column.name}={names[code]}"] = f"{column.name}=rare category {number}"
                rare.append(names[code])
        self._pattern = _mentions(rare)

    def hide(self, text: str) -> str:
        return text if self._pattern is None else self._pattern.sub("(rare)", text)

    def clean(self, text: str) -> str:
        return self.hide(without_folders(text))

    def renamed(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.classes.get(name, name) for name in names)


def _mentions(names: list[str]) -> re.Pattern[str] | None:
    """A name that is very short, or a number, counts only in quotes or after "class"."""
    patterns = []
    for name in sorted(filter(None, set(names)), key=lambda name: (-len(name), name)):
        plain = len(name) > 2 and re.search(r"[^\W\d]", name)
        before = r"(?<![\w-])" if plain else r"""(?:(?<=['"])|(?<=class ))"""
        patterns += [rf"{before}{re.escape(form)}(?![\w-]|\.\d)" for form in {name, repr(name)[1:-1]}]
    return re.compile("|".join(patterns)) if patterns else None


def _data(data: Dataset, rare: _RareNames) -> Dataset:
    def renamed(classes: Categories | None) -> Categories | None:
        return classes and replace(classes, names=rare.renamed(classes.names))

    columns = data.columns
    if data.kind == "probabilities":
        columns = tuple(replace(column, name=rare.hide(column.name)) for column in columns)
    return replace(
        data,
        columns=columns,
        labels=renamed(data.labels),
        predictions=renamed(data.predictions),
        probability_names=rare.renamed(data.probability_names),
        source=re.sub(r"^.*[/\\](?=.)", "", data.source),
        call=_command(data.call, data),
        notes=(notes := tuple(map(rare.clean, data.shareable_notes))),
        shareable_notes=notes,
    )


def _layout(layout: Layout, name: str, rare: _RareNames) -> Layout:
    """The notes on positions that were made elsewhere may quote the rows of their file."""
    return replace(
        layout,
        name=name,
        options=_options(layout.options, rare),
        notes=tuple(map(rare.clean, layout.notes)) if layout.method else (),
        centres=dict(zip(rare.renamed(layout.centres), layout.centres.values(), strict=True)),
        axes=layout.axes and tuple(map(rare.hide, layout.axes)),
        explanation=layout.explanation and _explanation(layout.explanation, layout.supervised, rare),
    )


def _explanation(explanation: Explanation, supervised: bool, rare: _RareNames) -> Explanation:
    """A formula with a category blanked out would be wrong, so it is left out whole."""
    weights = {rare.indicators.get(n) or rare.hide(n): weight for n, weight in explanation.weights.items()}
    if rare.indicators or (rare.classes and (supervised or rare.hide(explanation.text) != explanation.text)):
        return Explanation(_NO_FORMULAS, weights)
    return replace(explanation, weights=weights)


def _score(score: Score, layout: str, rare: _RareNames) -> Score:
    return replace(
        score,
        layout=layout,
        criterion=without_folders(score.criterion),
        error=rare.clean(score.error),
        note=rare.clean(score.note),
        apart=rare.renamed(score.apart),
        per_class={name: value for name, value in score.per_class.items() if name not in rare.classes},
    )


def _options(options: Mapping[str, Any], rare: _RareNames) -> dict[str, Any]:
    return {
        name: rare.clean(str(value)) if isinstance(value, str | list | dict) else value
        for name, value in options.items()
    }


def _command(command: str, data: Dataset) -> str:
    """A command or call without its folders, or the cells that it names as gaps."""
    shown = (*(column.name for column in data.columns), *data.attributes, data.labels and data.labels.name)
    columns = {name for name in shown if name and ("/" in name or "\\" in name)}

    def cut(word: re.Match[str]) -> str:
        is_key = command[: word.start()].endswith(("--key ", "key="))
        known = word[0].strip("'\"") in columns or word[0].partition("=")[2] in columns
        return word[0] if known or is_key else _WORD_FOLDERS.sub(r"\1", word[0])

    return _WORD.sub(cut, _MISSING.sub(lambda found: f"{found[1] or '--missing='}...", command))
