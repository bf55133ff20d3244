"""A plugin's options, read from its function's keyword-only parameters."""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from glyphfold.errors import InputError, unknown_name
from glyphfold.plugin.contract import Descriptor, Range

REQUIRED = inspect.Parameter.empty

_TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text", NoneType: "none"}


@dataclass(frozen=True)
class Option:
    name: str
    accepts: tuple[Any, ...]
    """Types, and the literal values of a choice. Empty where anything goes."""
    default: Any
    help: str
    range: Range | None = None
    """The values that `tune` tries."""

    @property
    def expects(self) -> str:
        """What it accepts, in words."""
        return " or ".join(_TYPE_NAMES.get(kind, str(kind)) for kind in self.accepts) or "any value"

    def convert(self, value: Any, owner: str) -> Any:
        """The value as its declared type. Text, as typed on the command line, is parsed."""
        value = value.item() if isinstance(value, np.generic) else value
        for kind in self.accepts or (int, float, object):
            try:
                return _as(kind, value)
            except (ValueError, KeyError):
                continue
        raise InputError(f"The option {self.name} of {owner} must be {self.expects}, not {value!r}.")


def options_of(descriptor: Descriptor) -> Mapping[str, Option]:
    """Every option, by name."""
    function = descriptor.function
    return (_options if inspect.isfunction(function) else _options.__wrapped__)(function)  # it may not hash


@lru_cache(256)
def _options(function: Any) -> Mapping[str, Option]:
    parameters = inspect.signature(function).parameters.values()
    return {p.name: _option(p, function) for p in parameters if p.kind is p.KEYWORD_ONLY}


def resolve(descriptor: Descriptor, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option's value: those given, checked, and the defaults of the rest."""
    options = options_of(descriptor)
    for name in given.keys() - options.keys():
        raise unknown_name(f"option of {descriptor.name} called", name, options)
    values = {
        n: o.convert(given[n], descriptor.name) if n in given else o.default for n, o in options.items()
    }
    for name in (name for name, value in values.items() if value is REQUIRED):
        raise InputError(f"{descriptor.name} needs the option {name}: write {descriptor.name}:{name}=VALUE.")
    return values


def _option(parameter: inspect.Parameter, function: Any) -> Option:
    hint, default = parameter.annotation, parameter.default
    if hint is parameter.empty:
        hint = Any if default is None or default is REQUIRED else type(default)
    # One by one, since the other parameters' types may be imported only for type checkers.
    holder = SimpleNamespace(__annotations__={"hint": hint})
    hint = get_type_hints(holder, getattr(inspect.unwrap(function), "__globals__", {}), include_extras=True)[
        "hint"
    ]
    hint, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    accepts: list[Any] = []
    for member in get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,):
        accepts += get_args(member) if get_origin(member) is Literal else [member]
    if any(kind not in _TYPE_NAMES and not isinstance(kind, str | int | float) for kind in accepts):
        accepts = []
    accepts.sort(key=lambda kind: kind is str)  # text would match anything that was typed
    ranges = [note for note in notes if isinstance(note, Range)]
    help_text = " ".join(str(note) for note in notes if not isinstance(note, Range))
    return Option(parameter.name, tuple(accepts), default, help_text, ranges[-1] if ranges else None)


def _as(kind: Any, value: Any) -> Any:
    typed = isinstance(value, str)
    if kind is object or (type(value) is kind and value == value):  # NaN is no number
        return value
    if kind is NoneType and typed and value.lower() == "none":
        return None
    if kind is bool and typed:
        return _TRUTHS[value.lower()]
    if kind in (int, float) and not isinstance(value, bool):
        wanted = numbers.Integral if kind is int else numbers.Real
        if (typed or isinstance(value, wanted)) and (number := kind(value)) == number:
            return number
    if not isinstance(kind, type) and str(value).lower() == str(kind).lower():
        return kind
    raise ValueError
