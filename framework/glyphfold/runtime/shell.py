"""Commands that are printed for the user to type."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable


def command_text(words: Iterable[object]) -> str:
    """The words as one line for this system's shell: a POSIX one, or cmd.exe on Windows."""
    quote = _quoted_for_cmd if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _quoted_for_cmd(word: str) -> str:
    """`subprocess.list2cmdline` will not do: it leaves & | < > ^ and % for cmd.exe to act on."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    pieces = (re.sub(r'(\\*)("|\Z)', lambda end: 2 * end[0], piece) for piece in word.split("%"))
    # Quotes do not stop %NAME% from being replaced, so each % stands outside them, escaped.
    return "^%".join(f'"{piece}"' if piece else "" for piece in pieces).replace("\n", " ") or '""'
