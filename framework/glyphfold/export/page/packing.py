"""A page's arrays as bytes, which `web/data/unpack.js` reads."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from glyphfold.dataset import Array
from glyphfold.runtime.threads import blocks, in_threads

Json: TypeAlias = dict[str, Any]

_BLOCK = 1 << 19


class Packer:
    """Collects the arrays. Each is named by its contents, so equal ones are kept once."""

    def __init__(self) -> None:
        self.arrays: dict[str, bytes] = {}

    def codes(self, codes: Array) -> Json:
        """Whole numbers from 0, in the narrowest type that holds them."""
        return self.numbers(codes.astype(np.min_scalar_type(int(codes.max(initial=0))), copy=False))

    def numbers(self, values: Array, *, deflate: bool = True) -> Json:
        """They are deflated with their first bytes together, then their second, which packs far better."""
        flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).reshape(-1)
        planes = flat.view(np.uint8).reshape(-1, flat.itemsize).T if deflate else flat
        return self._add(flat.dtype.name, planes.tobytes(), deflate)

    def texts(self, texts: Sequence[str]) -> Json:
        """With a zero byte between them. One within a text becomes the replacement character."""
        if (joined := "\0".join(texts)).count("\0") >= len(texts):
            joined = "\0".join(text.replace("\0", "\ufffd") for text in texts)
        return self._add("texts", joined.encode(errors="backslashreplace"), True)

    def image(self, file: bytes) -> Json:
        return self._add("image", file, False)

    def _add(self, kind: str, contents: bytes, deflate: bool) -> Json:
        name = f"{kind}-{hashlib.sha256(contents).hexdigest()[:16]}{'z' * deflate}"
        if name not in self.arrays:
            self.arrays[name] = _deflated(contents, 4 if kind == "texts" else 1) if deflate else contents
        return {"id": name, "type": kind, "deflated": deflate}


def _deflated(contents: bytes, level: int) -> bytes:
    """One raw deflate stream, whose blocks are compressed in threads."""

    def deflate(block: slice) -> bytes:
        packer = zlib.compressobj(level, wbits=-15)
        ending = zlib.Z_FINISH if block.stop >= len(contents) else zlib.Z_SYNC_FLUSH
        return packer.compress(memoryview(contents)[block]) + packer.flush(ending)

    return b"".join(in_threads(deflate, blocks(max(1, len(contents)), _BLOCK)))
