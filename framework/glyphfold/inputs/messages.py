"""Parts of the readers' messages."""

from __future__ import annotations

from collections.abc import Sequence

from glyphfold.errors import listed


def option(name: str, value: object = None) -> str:
    """An option as the command line and Python spell it, for a message."""
    flag = "--" + name.replace("_", "-")
    return f"{flag} ({name}=)" if value is None else f"{flag} {value} ({name}={value!r})"


def lines_named(numbers: Sequence[object]) -> str:
    """Line numbers, for a message."""
    return f"line{'s' * (len(numbers) > 1)} {listed(numbers)}"
