"""The conformance kit: small named checks that any plugin should pass.

@parametrize_with_checks("my-metric")
def test_conformance(check):
    check()
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from glyphfold.errors import GlyphfoldError, blamed_on
from glyphfold.plugin.contract import Descriptor
from glyphfold.plugin.options import resolve
from glyphfold.plugin.registry import kind_of, registry
from glyphfold.results.names import parse_spec
from glyphfold.testing import criteria, embedders, metrics
from glyphfold.testing.specimens import NothingToCheck

if TYPE_CHECKING:
    import pytest

_CHECKS: dict[str, tuple[Callable[[Any, Any], None], ...]] = {
    "embedder": embedders.CHECKS,
    "metric": metrics.CHECKS,
    "criterion": criteria.CHECKS,
}


@dataclass(frozen=True)
class Check:
    """Call it: it raises an `AssertionError` that says what is wrong."""

    function: Callable[[Any, Any], None]
    plugin: Descriptor
    options: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    def __str__(self) -> str:
        return f"{self.plugin.name} {self.name.replace('_', ' ')}"

    def __call__(self) -> str:
        """Returns why the check was skipped, or an empty string if it ran."""
        try:
            with blamed_on("It"):
                self.function(self.plugin, self.options)
        except GlyphfoldError as error:
            if isinstance(error.__cause__, NothingToCheck):
                return str(error.__cause__)
            failed = error.__cause__ if isinstance(error.__cause__, AssertionError) else error
            raise AssertionError(str(failed)) from error.__cause__
        return ""


def checks_for(plugin: Descriptor | str, **options: Any) -> list[Check]:
    """The checks for a descriptor, or for the plugin `name:option=value`."""
    if isinstance(plugin, str):
        name, given = parse_spec(plugin)
        plugin, options = registry().find(Descriptor, name), options | given
    return [Check(function, plugin, resolve(plugin, options)) for function in _CHECKS[kind_of(plugin)]]


def parametrize_with_checks(*plugins: Descriptor | str) -> pytest.MarkDecorator:
    """A pytest mark that gives a test the parameter `check`, once for each check of each plugin."""
    import pytest

    return pytest.mark.parametrize("check", [check for p in plugins for check in checks_for(p)], ids=str)
