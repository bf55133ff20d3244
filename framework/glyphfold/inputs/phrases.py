"""Parts of the readers' messages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def option(name: str, value: object = None) -> str:
    """An option as the command line and Python spell it, for a message."""
    flag = "--" + name.replace("_", "-")
    return f"{flag} ({name}=)" if value is None else f"{flag} {value} ({name}={value!r})"


def lines_named(numbers: Sequence[object]) -> str:
    """Line numbers, for a message."""
    return f"line{'s' * (len(numbers) > 1)} {listed(numbers)}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """The first few items, for a message."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")
