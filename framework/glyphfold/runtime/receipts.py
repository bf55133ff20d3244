"""The record of what Glyphfold has written, by which it knows a file of its own that nobody has changed.

CSV and several picture formats have no room for a checksum, so the record is kept outside the files: one line
for each, with its size and SHA-256, in the user's cache folder. Without it, files are kept and not replaced.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path


def record(path: Path) -> None:
    """Note that Glyphfold wrote the present contents of a file, or of a folder of files."""
    with suppress(OSError):
        if (line := f"{_size(path)} {_digest(path)}\n".encode()) not in _receipts():
            _ledger().parent.mkdir(0o700, parents=True, exist_ok=True)
            with _ledger().open("ab", buffering=0) as stream:
                stream.write(line)


def is_recorded(path: Path) -> bool:
    """Whether Glyphfold wrote exactly these contents. Most other files are told by size, unread."""
    with suppress(OSError):
        receipts, size = _receipts(), _size(path)
        return f"\n{size} ".encode() in receipts and f"\n{size} {_digest(path)}\n".encode() in receipts
    return False


def _ledger() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("glyphfold", appauthor=False) / "written"


def _receipts() -> bytes:
    return b"\n" + (_ledger().read_bytes() if _ledger().exists() else b"")


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def _digest(path: Path) -> str:
    if path.is_dir():
        listing = (os.fsencode(f"{file.name}/{_digest(file)}/") for file in sorted(path.iterdir()))
        return hashlib.sha256(b"".join(listing)).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
