"""An open file as the readers get it: its first bytes, all its bytes, or its text."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np

from glyphfold.dataset import Array
from glyphfold.errors import InputError
from glyphfold.inputs.limits import check_unpacked
from glyphfold.inputs.messages import option
from glyphfold.inputs.options import Options
from glyphfold.runtime.memory import require_memory

START_BYTES = 1 << 20
"""How much of a file is looked at to tell its format."""

# Without Windows-1250 and its like, which chardet cannot tell from Windows-1252 by a few accents.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
_MEMORY_PER_BYTE = 5
"""For each byte of text: the text, its cells and their numbers."""


@dataclass(frozen=True)
class File:
    """A file, standard input, or what was unpacked from one of them."""

    name: str
    stream: IO[bytes]
    size: int
    """In bytes, before any unpacking."""
    options: Options
    path: Path | None = None
    """Where the file lies, if it does."""
    unpacked: bool = False
    """`stream` holds what was unpacked from the file, not the bytes at `path`."""

    @property
    def in_place(self) -> Path | None:
        """The path, if a library can read the same bytes there."""
        return None if self.unpacked else self.path

    @cached_property
    def start(self) -> bytes:
        """The first bytes."""
        start = self.rewound().read(START_BYTES)
        self.rewound()
        return start

    def rewound(self) -> IO[bytes]:
        """The stream, at its start."""
        self.stream.seek(0)
        return self.stream

    def read(self) -> bytes:
        """All the bytes."""
        return read_within_limits(self.name, self.rewound(), self.size)

    @cached_property
    def text(self) -> bytes:
        """All the text, as UTF-8. Lines end in a line feed, even if they ended in a carriage return alone."""
        text = self._decoded[0]
        return text if b"\n" in text else text.replace(b"\r", b"\n")

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed in reading the text."""
        encoding = self._decoded[1]
        guessed = not encoding.lower().startswith(("utf", "ascii")) and not self.options.encoding
        return (f"The text is read as {encoding}; if letters look wrong, use --encoding.",) * guessed

    def lines(self) -> list[str]:
        """The lines of the text, without their ends. Form feeds and the like end no line."""
        return [line.removesuffix("\n") for line in io.TextIOWrapper(io.BytesIO(self.text), "utf-8")]

    @cached_property
    def _decoded(self) -> tuple[bytes, str]:
        import chardet

        data = self.read()
        plain = data.isascii() and b"\0" not in data
        sample = 1 << 14 if plain else len(data)  # the only accent may be on the last line
        encoding = self.options.encoding
        encoding = (
            encoding or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=sample)["encoding"]
        )
        if encoding is None:
            raise InputError(
                f"{self.name} is not text or any format that is read here. If it is text, give "
                f"{option('encoding')}."
            )
        if encoding == "ascii" and plain:
            return data, encoding
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{self.name} cannot be read as {encoding}: {error}. Give {option('encoding')}."
            ) from None


def filled_lines(text: bytes) -> tuple[Array, Array, Array]:
    """Where each line that is not blank starts and ends, and its number."""
    ends = np.append(np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")), len(text))
    starts = np.append(0, ends[:-1] + 1)
    blank = [at for at in np.flatnonzero(ends - starts < 16) if not text[starts[at] : ends[at]].strip()]
    filled = np.delete(np.arange(len(ends)), blank)
    return starts[filled], ends[filled], filled + 1


def read_within_limits(source: str, stream: IO[bytes], packed: int) -> bytes:
    """All of a stream, which may be unpacking a file of `packed` bytes into more than memory holds."""
    pieces: list[bytes] = []
    size = packed
    while True:
        check_unpacked(source, size, packed)
        remedy = "Save it as Parquet, which is read in blocks."
        require_memory(_MEMORY_PER_BYTE * size, f"Reading {source}", remedy)
        if not (piece := stream.read(max(packed, 64 << 20))):
            return b"".join(pieces)
        pieces.append(piece)
        size = sum(map(len, pieces))
