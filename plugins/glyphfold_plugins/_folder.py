"""Collecting the plugins of one folder."""

from __future__ import annotations

from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def plugins_in(package: str) -> list[Any]:
    """The `PLUGIN` of each module in a package, but for modules whose names start with an underscore."""
    names = [module.name for module in iter_modules(import_module(package).__path__)]
    return [import_module(f"{package}.{name}").PLUGIN for name in names if not name.startswith("_")]
