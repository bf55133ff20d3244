"""A method with all its settings: everything needed to make a layout, or to make it again."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from glyphfold.errors import InputError
from glyphfold.pipeline.transformers import adapt, own_dims
from glyphfold.pipeline.workspace import DistanceSpec
from glyphfold.plugin.contract import Embedder
from glyphfold.plugin.options import resolve
from glyphfold.plugin.registry import registry
from glyphfold.results import Layout
from glyphfold.results.names import parse_spec, write_spec

DEFAULT_DIMS = 3


@dataclass(frozen=True)
class Recipe:
    name: str
    embedder: Embedder
    options: Mapping[str, Any]
    spec: DistanceSpec
    dims: int
    seed: int
    pinned: frozenset[str] = field(default=frozenset(), compare=False)
    """The options that the user set."""

    @classmethod
    def of(
        cls, method: Any, usual: DistanceSpec, dims: int | None, seed: int, settings: Mapping[str, Any]
    ) -> Recipe:
        """From `name:option=value`, an `Embedder` or a scikit-learn transformer, and further settings."""
        given: dict[str, Any] = {}
        if isinstance(method, str):
            name, given = parse_spec(method)
            embedder = registry().find(Embedder, name)
        elif isinstance(method, Embedder):
            embedder = method
        elif hasattr(method, "fit") and not isinstance(method, type):
            embedder, dims = adapt(method), dims or own_dims(method)
        else:
            raise InputError(
                f"{reprlib.repr(method)} is not a method. "
                "Give a plugin's name, or a transformer such as PCA()."
            )
        given = {**settings, **given}
        spec = DistanceSpec(given.pop("metric", usual.metric), given.pop("space", usual.space))
        name = write_spec(embedder.name, given | spec.differences(usual))
        dims, seed = given.pop("dims", DEFAULT_DIMS if dims is None else dims), given.pop("seed", seed)
        if str(dims) not in ("1", "2", "3"):
            raise InputError(f"dims must be 1, 2 or 3, not {dims!r}.")
        return cls(
            name, embedder, resolve(embedder, given), spec, int(dims), checked_seed(seed), frozenset(given)
        )

    @classmethod
    def behind(cls, layout: Layout) -> Recipe:
        """The recipe that made a layout. Raises an `InputError` if its plugin is not here."""
        if isinstance(recipe := getattr(layout.placer, "recipe", None), Recipe):
            return recipe
        if not layout.method or layout.method.lower() != layout.method:
            raise InputError(
                f"The layout {layout.name!r} was not made by a plugin, so its method is not stored."
            )
        try:
            embedder = registry().find(Embedder, layout.method)
        except InputError:
            raise InputError(
                f"The layout {layout.name!r} was made by the embedder {layout.method!r} ({layout.plugin}), "
                "which is not here. Install it, or name its file with --plugin."
            ) from None
        spec = DistanceSpec(layout.metric, layout.space)
        return cls(layout.name, embedder, layout.options, spec, layout.dims, layout.seed)


def checked_seed(seed: Any) -> int:
    if not str(seed).isdecimal() or int(seed) >= 1 << 32:
        raise InputError(f"The seed must be a whole number from 0 to {(1 << 32) - 1}, not {seed!r}.")
    return int(seed)
