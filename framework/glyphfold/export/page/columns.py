"""The only values of the data that a page holds: names, classes, and the columns that were asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glyphfold.dataset import Array, Categories, Dataset
from glyphfold.export.page.packing import Json, Packer
from glyphfold.export.page.rows import HeldRows
from glyphfold.results.merging import free_name
from glyphfold.scene.choices import Choices

_TEXTS_TRIED = 2000
_MOST_COLORS = 100


@dataclass(frozen=True, eq=False)
class PageColumn:
    name: str
    role: str
    """One of name, label, predicted and hover."""
    values: Array | Categories
    is_time: bool = False

    @property
    def is_text(self) -> bool:
        """It holds strings that mostly differ, which are searched, and described by their words."""
        if isinstance(self.values, Categories) or self.values.dtype.kind in "fiub":
            return False
        some = self.values[:: max(1, len(self.values) // _TEXTS_TRIED)].tolist()
        return self.role == "name" or len(set(some)) > min(_MOST_COLORS, len(some) / 2)

    @property
    def can_color(self) -> bool:
        many = isinstance(self.values, Categories) and len(self.values.names) > _MOST_COLORS
        return self.role == "hover" and not (many or self.is_text)

    def packed(self, title: str, held: HeldRows, packer: Packer) -> Json:
        values, found = self.values, {"name": title, "role": self.role, "values": None, "texts": None}
        if isinstance(values, Categories):
            codes, names = held.take(values.codes), np.array(values.names, object)
        elif self.is_text:
            return found | {"kind": "texts", "texts": packer.texts(held.take(values).tolist())}
        elif values.dtype.kind in "fiub":
            numbers = held.take(values).astype(np.float32 if values.dtype == np.float32 else float)
            return found | {"kind": "times" if self.is_time else "numbers", "values": packer.numbers(numbers)}
        else:
            import pandas as pd

            codes, names = pd.factorize(held.take(values).astype(object))
        if held.count < held.total:  # a sample leaves out the categories of other rows
            names = np.where(np.bincount(codes + 1, minlength=len(names) + 1)[1:] > 0, names, "")
        return found | {
            "kind": "categories",
            "values": packer.codes(codes + 1),
            "texts": packer.texts(names.tolist()),
        }


def page_columns(data: Dataset, hover: Sequence[str]) -> list[PageColumn]:
    """A label made of measurements counts as a hover column."""
    found = []
    if data.row_names is not None:
        title = next((name for name in hover if data.attributes.get(name) is data.row_names), "name")
        found.append(PageColumn(title, "name", data.row_names))
    for role, classes in (("label", data.labels), ("predicted", data.predictions)):
        if classes is not None:
            found.append(PageColumn(role if role == "predicted" else classes.name or role, role, classes))
    for name in dict.fromkeys([*filter(None, [data.color_scale]), *hover]):
        values = data.column(name)
        if not any(values is column.values for column in found):
            is_time = name not in data.attributes and any(c.is_time and c.name == name for c in data.columns)
            found.append(PageColumn(name, "hover", values, is_time))
    return found


def packed_columns(columns: Sequence[PageColumn], held: HeldRows, packer: Packer) -> list[Json]:
    """Under names that differ from each other and from "row", since they head a CSV file."""
    titles = ["row"]
    for column in columns:
        titles.append(free_name(column.name, titles))
    return [column.packed(title, held, packer) for column, title in zip(columns, titles[1:], strict=True)]


def column_names(data: Dataset) -> list[str]:
    """Of the metadata, and of the features."""
    features = () if data.pairwise else (column.name for column in data.columns)
    return list(
        dict.fromkeys(
            [*([data.groups.name] if data.groups else []), *data.attributes, *features, *data.extra_names]
        )
    )


def columns_drawn(data: Dataset, choices: Choices) -> list[str]:
    """Those that the choices colour, shape, size or filter by."""
    drawn = (*choices.color[:1], choices.shape, choices.size_by)
    tokens = (*choices.hide, *choices.only)
    classes = data.labels.names if data.labels else ()
    filters = [token for token in tokens if token not in classes]
    names = column_names(data) if filters or any(drawn) else ()
    return [n for n in names if n in drawn or any(token.startswith(f"{n}=") for token in filters)]
