"""Results as JSON and back, led by the dataclasses' own fields and types, so no class is named in a file."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from functools import cache
from math import isfinite, isnan, nan
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.results import Layout, Results, Score
from glyphfold.store.array_reader import ArrayReader, DamageError
from glyphfold.store.array_writer import ArrayWriter, compacted
from glyphfold.store.deferred import STORED, Deferred, Scattered, StoredMapping, loaded

_NOT_SAVED = {(Dataset, "parts"), (Dataset, "layouts"), (Layout, "placer")}


class Codec(NamedTuple):
    """How values of one type enter and leave the manifest."""

    encode: Callable[[Any, ArrayWriter, str], Any]
    """Takes the value, and the HDF5 path under which its arrays go."""
    decode: Callable[[Any, ArrayReader], Any]


def encode(results: Results, arrays: ArrayWriter) -> dict[str, Any]:
    """The manifest of a study, whose arrays are written on the way."""
    return dict(_codec(Results).encode(results, arrays, ""))


def decode(manifest: Any, arrays: ArrayReader) -> Results:
    """The study that a manifest describes."""
    results: Results = _codec(Results).decode(manifest, arrays)
    return results


@cache
def _codec(kind: Any) -> Codec:
    origin, inner = get_origin(kind), get_args(kind)
    if kind == Array or np.ndarray in (kind, origin):
        return _ARRAY
    if origin in (Union, UnionType):
        if Categories in inner and NoneType not in inner:
            return _array_or(_codec(Categories))
        (present,) = set(inner) - {NoneType}
        return _optional(_codec(present))
    if origin in (tuple, list):
        return _sequence(origin, _codec(inner[0]))
    if origin in (dict, Mapping):
        return _mapping(_codec(inner[1]))
    if dataclasses.is_dataclass(kind):
        return _record(kind)
    if kind is float:
        return Codec(_encode_float, lambda value, _: nan if value is None else float(value))
    if kind is Any:
        return Codec(lambda value, *_: value, lambda value, _: value)
    if origin is Literal:
        return Codec(lambda value, *_: value, lambda value, _: inner[inner.index(value)])
    plain = {str: str, int: int, bool: bool}[kind]
    return Codec(lambda value, *_: plain(value), lambda value, _: _expect(plain, value))


def _record(kind: Any) -> Codec:
    hints = get_type_hints(kind)
    names = [field.name for field in dataclasses.fields(kind) if (kind, field.name) not in _NOT_SAVED]
    codecs = {name: _SPECIAL.get((kind, name)) or _codec(hints[name]) for name in names}

    def encode(value: Any, arrays: ArrayWriter, path: str) -> Any:
        fields = vars(value)
        return {name: codec.encode(fields[name], arrays, f"{path}/{name}") for name, codec in codecs.items()}

    def decode(value: Any, arrays: ArrayReader) -> Any:
        fields = {name: codec.decode(value[name], arrays) for name, codec in codecs.items() if name in value}
        return (STORED[kind] if _any_unread(fields) else kind)(**fields)

    return Codec(encode, decode)


def _optional(item: Codec) -> Codec:
    return Codec(
        lambda value, arrays, path: None if value is None else item.encode(value, arrays, path),
        lambda value, arrays: None if value is None else item.decode(value, arrays),
    )


def _array_or(categories: Codec) -> Codec:
    return Codec(
        lambda value, *place: (categories if isinstance(value, Categories) else _ARRAY).encode(value, *place),
        lambda value, arrays: (_ARRAY if "form" in value else categories).decode(value, arrays),
    )


def _sequence(container: Any, item: Codec) -> Codec:
    return Codec(
        lambda values, arrays, path: [item.encode(v, arrays, f"{path}/{i}") for i, v in enumerate(values)],
        lambda values, arrays: container([loaded(item.decode(v, arrays)) for v in _expect(list, values)]),
    )


def _mapping(item: Codec) -> Codec:
    """Keys are users' names, so the HDF5 path takes an item's position instead."""

    def decode(values: Any, arrays: ArrayReader) -> Any:
        held = {key: item.decode(value, arrays) for key, value in _expect(dict, values).items()}
        return StoredMapping(held) if _any_unread(held) else held

    return Codec(
        lambda values, arrays, path: {
            str(key): item.encode(value, arrays, f"{path}/{i}")
            for i, (key, value) in enumerate(values.items())
        },
        decode,
    )


def _any_unread(values: dict[str, Any]) -> bool:
    return any(isinstance(value, Deferred | Scattered) for value in values.values())


def _decode_array(entry: Any, arrays: ArrayReader) -> Any:
    if entry["form"] in ("csr", "scattered"):
        raise DamageError(f"its manifest has a {entry['form']} array in place of a plain one")
    return arrays.read(entry)


def _encode_float(value: float, *_: Any) -> float | str | None:
    return float(value) if isfinite(value) else None if isnan(value) else str(float(value))


def _expect(kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        raise DamageError(f"its manifest has a {type(value).__name__} in place of a {kind.__name__}")
    return value


_ANY_FORM = Codec(
    lambda value, arrays, path: arrays.write(loaded(value), path), lambda v, arrays: arrays.read(v)
)
_ARRAY = Codec(_ANY_FORM.encode, _decode_array)
_PER_ROW = Codec(lambda value, arrays, path: arrays.write(compacted(loaded(value)), path), _ANY_FORM.decode)
_SPECIAL = {
    (Dataset, "values"): _ANY_FORM,
    (Dataset, "extra_values"): _optional(_ANY_FORM),
    (Score, "per_point"): _optional(_PER_ROW),
}
