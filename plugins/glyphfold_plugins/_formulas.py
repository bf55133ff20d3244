"""Python expressions in the user's own columns, for people to read and for `eval` to run."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from glyphfold.api import Array, Space, dense

Steps = list[tuple[str, str]]
"""Names, each with an expression that may use the names before it."""

_LITERAL = re.compile(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?|True|False")  # a table may hold these unquoted
_LONGEST_SUM = 100  # Python's compiler recurses once for each term


def quoted(text: str) -> str:
    """A string literal, with anything that a terminal would obey escaped."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return '"' + "".join('\\"' if letter == '"' else repr(letter)[1:-1] for letter in text) + '"'


def plain(name: str) -> str:
    """A user's name, quoted only if it could not be shown safely as it is."""
    return name if name.isprintable() else quoted(name)


def number(value: float) -> str:
    """Twelve digits: the rest is rounding."""
    return f"{value + 0.0:.12g}"


def shifted(expression: str, by: str) -> str:
    """An expression less a number."""
    return expression if float(by) == 0 else f"({expression} {'+' if by[0] == '-' else '-'} {by.lstrip('-')})"


def exact(value: float) -> str:
    """Every digit of a value in the user's units, which may be large beside its range."""
    return repr(float(value)).removesuffix(".0")


def summed(terms: Iterable[tuple[float, str]], between: str = " ") -> str:
    """A sum of expressions, each times a factor."""
    kept = [(factor, text) for factor, text in terms if factor]
    if len(kept) > _LONGEST_SUM:
        groups = (kept[start : start + _LONGEST_SUM] for start in range(0, len(kept), _LONGEST_SUM))
        return summed([(1, f"({summed(group, between)})") for group in groups], between)
    signed = between.join(
        f"{'-' if factor < 0 else '+'} {'' if abs(factor) == 1 else number(abs(factor)) + ' * '}{text}"
        for factor, text in kept
    )
    return signed.removeprefix("+ ") if signed[:1] == "+" else "-" + signed[2:] if kept else "0"


def program(steps: Steps, result: str) -> str:
    """One expression that names each step in turn. Written out instead, it would double with each merge."""
    lines = [*(f"{name} := {expression}" for name, expression in steps), result]
    return "(\n" + "".join(f"    {line},\n" for line in lines) + ")[-1]"


class Inputs:
    """Each feature of a space, in terms of the columns as they were read."""

    def __init__(self, space: Space) -> None:
        self._space, self._source = space, space.source
        self.columns = space.take(slice(0)).data.columns
        read = self._source.columns
        self._nominal = self._source.nominal.tolist()
        # For each feature, its column and, in the expanded space, its gradation. Reduced ones come last.
        self._origins: list[tuple[int, int | None]] = []
        for j, column in enumerate(read):
            if not column.nominal or self._source.space == "original":
                self._origins.append((j, None))
            elif self._source.space == "expanded":
                self._origins += [(j, code) for code in range(self._gradations(j))]

    def value(self, feature: int) -> str:
        """A quantitative feature."""
        if feature >= len(self._origins):
            return f"({summed(term for j in self._nominal for term in self._reduced(j, feature))})"
        column, code = self._origins[feature]
        if code is not None:
            return self._test(column, code)
        cell = self._cell(column)
        if self._source.gaps[column]:
            return f"({cell} if {cell} == {cell} else {exact(self._space.fill(column))})"
        return cell

    def terms(self, feature: int, table: Array) -> list[tuple[float, str]]:
        """A nominal feature: each gradation's contribution, and the test for that gradation."""
        return list(zip(table, self.tests(feature), strict=False))

    def tests(self, feature: int) -> list[str]:
        """A nominal feature: the test for each gradation."""
        return [self._test(feature, code) for code in range(self._gradations(feature))]

    def _cell(self, column: int) -> str:
        return f"x[{quoted(self._source.columns[column].name)}]"

    def _gradations(self, column: int) -> int:
        return len(self._source.columns[column].gradations or ()) + bool(self._source.gaps[column])

    def _test(self, column: int, code: int) -> str:
        cell, gradations = self._cell(column), self._source.columns[column].gradations or ()
        if code == len(gradations):
            return f"({cell} is None or {cell} != {cell})"
        if _LITERAL.fullmatch(gradations[code]):
            return f"({cell} in ({quoted(gradations[code])}, {gradations[code]}))"
        return f"({cell} == {quoted(gradations[code])})"

    def _reduced(self, column: int, feature: int) -> list[tuple[float, str]]:
        """What one nominal column adds to a reduced feature, found by passing each gradation through."""
        probe = np.full((self._gradations(column), self._space.width), -1.0)
        probe[:, column] = np.arange(len(probe))
        return self.terms(column, dense(self._space.admit_values(probe).data.values)[:, feature])
