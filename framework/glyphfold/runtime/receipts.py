"""The record of what Glyphfold has written, by which it knows a file of its own that nobody has changed.

CSV and several picture formats have no room for a checksum, so the receipt, a size and a SHA-256, is kept
outside the contents: as a line in the user's cache folder and, on Linux, as an extended attribute of the
file, which outlasts a container's cache. A file with no receipt is kept and not replaced.
"""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

_ATTRIBUTE = "user.glyphfold.receipt"


def record(path: Path) -> None:
    """Note that Glyphfold wrote the present contents of a file, or of a folder of files."""
    line = f"{_size(path)} {_digest(path)}\n".encode()
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(path, _ATTRIBUTE, line)
    with suppress(OSError):
        _ledger().parent.mkdir(0o700, parents=True, exist_ok=True)
        with _ledger().open("ab", buffering=0) as stream:
            stream.write(line)


def is_recorded(path: Path) -> bool:
    """Whether Glyphfold wrote exactly these contents. Most other files are told by their size, unread."""
    receipts = b"\n"
    if sys.platform == "linux":
        with suppress(OSError):
            receipts += os.getxattr(path, _ATTRIBUTE)
    with suppress(OSError):
        receipts += _ledger().read_bytes()
    with suppress(OSError):
        start = f"\n{_size(path)} "
        return start.encode() in receipts and f"{start}{_digest(path)}\n".encode() in receipts
    return False


def _ledger() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("glyphfold", appauthor=False) / "written"


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def _digest(path: Path) -> str:
    if path.is_dir():
        listing = (os.fsencode(f"{file.name}/{_digest(file)}/") for file in sorted(path.iterdir()))
        return hashlib.sha256(b"".join(listing)).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
