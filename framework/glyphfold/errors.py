"""Errors that users are meant to read: each message names the cause and the remedy."""

from __future__ import annotations

import difflib
import os
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class GlyphfoldError(Exception):
    """A mistake that the user can mend. The command line prints it and exits with status 2."""


class InputError(GlyphfoldError, ValueError):
    """The data, a name or an option cannot be used as given."""


class NotApplicableError(InputError):
    """A method or criterion does not suit this data. A comparison leaves it out and says why."""


class StudyError(GlyphfoldError):
    """A study file cannot be read or written."""


class PluginError(GlyphfoldError):
    """A plugin failed or broke its contract."""


class DisplayError(GlyphfoldError):
    """There is no display or no OpenGL."""


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Turn whatever a plugin's code raises into one message that names it."""
    try:
        yield
    except GlyphfoldError:
        raise
    except MemoryError as error:
        raise InputError(
            f"{culprit} ran out of memory. Try a sample of the rows, or fewer columns."
        ) from error
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"{culprit} failed with {type(error).__name__}: {error}{_place_of(error)}"
        ) from error


def _place_of(error: BaseException) -> str:
    """The last line that ran in the first file outside the framework, which is the plugin's own."""
    ours = str(Path(__file__).parent) + os.sep
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)
    ]
    lines = [frame.lineno for frame in frames if frame.filename == frames[0].filename]
    return f" ({Path(frames[0].filename).name}, line {lines[-1]})" if lines else ""


def listed(items: Iterable[object], most: int = 6) -> str:
    """The first few items, for a message."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest match and the choices."""
    choices = list(known)
    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    remedy = f" Choose from: {listed(choices, 30)}." if choices else " There are none to choose from."
    return InputError(f"There is no {what} {name!r}.{hint}{remedy}")


def missing_extra(what: str, extra: str) -> NotApplicableError:
    """The error for a feature whose optional dependency is absent."""
    return NotApplicableError(
        f"{what} needs the '{extra}' extra. In Glyphfold's folder, run: pip install \".[{extra}]\""
    )
