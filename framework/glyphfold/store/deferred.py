"""Records whose large arrays are read, and checked, when they are first used. A large study opens at once."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset, Matrix
from glyphfold.results import Layout, Score


class Deferred:
    """An array that is still in the file. It has a shape, and `load` gives its values."""

    def __init__(self, shape: tuple[int, ...], read: Callable[[Deferred], Matrix]) -> None:
        self.shape, self._read = shape, read
        self.index_range: tuple[int, int] | None = None
        """For an array of indices, the range that they must prove to lie in."""
        self._loaded: Callable[[], Matrix | None] = lambda: None
        self._lock = threading.Lock()

    def load(self) -> Matrix:
        """The array. Records that share it get one object, which lives only as long as they do."""
        with self._lock:
            if (array := self._loaded()) is None:
                array = self._read(self)
                self._loaded = weakref.ref(array)
            return array

    def __reduce__(self) -> Any:
        return loaded, (self.load(),)


@dataclass(frozen=True, eq=False)
class Scattered:
    """A value for each of `length` rows, kept as the few that are not NaN, to spare memory."""

    length: int
    rows: Array
    values: Array

    @property
    def shape(self) -> tuple[int]:
        return (self.length,)

    @lru_cache(maxsize=2)  # noqa: B019
    def spread(self) -> Array:
        whole = np.full(self.length, np.nan, self.values.dtype)
        whole[self.rows] = self.values
        return whole


def loaded(value: Any) -> Any:
    """The value itself, read now if it was deferred."""
    return value.load() if isinstance(value, Deferred) else value


def unread(mapping: Mapping[str, Any]) -> Mapping[str, Any]:
    """A mapping's values as they are held, so that nothing is read. `vars` does the same for a record."""
    return mapping.held if isinstance(mapping, StoredMapping) else mapping


class StoredMapping(Mapping[str, Any]):
    """Arrays by name, each of which is read when it is asked for."""

    def __init__(self, held: dict[str, Any]) -> None:
        self.held = held

    def __getitem__(self, name: str) -> Any:
        self.held[name] = value = loaded(self.held[name])
        return value

    def __contains__(self, name: object) -> bool:
        return name in self.held

    def __iter__(self) -> Iterator[str]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)


def _on_use(name: str) -> Any:
    def get(record: Any) -> Any:
        vars(record)[name] = value = loaded(vars(record)[name])
        return value.spread() if isinstance(value, Scattered) else value

    def put(record: Any, value: Any) -> None:
        vars(record)[name] = value

    return property(get, put)


class StoredCategories(Categories):
    pass


class StoredDataset(Dataset):
    def __len__(self) -> int:
        return int(vars(self)["values"].shape[0]) if vars(self)["sample"] is None else self.total_rows


class StoredLayout(Layout):
    @property
    def dims(self) -> int:
        return int(vars(self)["positions"].shape[1])


class StoredScore(Score):
    pass


STORED: dict[type, Any] = {
    Categories: StoredCategories,
    Dataset: StoredDataset,
    Layout: StoredLayout,
    Score: StoredScore,
}
"""For each kind of record that holds arrays, the subclass whose fields may be `Deferred` or `Scattered`."""

for _kind in STORED.values():
    for _name in _kind.__dataclass_fields__:
        setattr(_kind, _name, _on_use(_name))
