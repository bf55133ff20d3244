"""The study file: plain HDF5, described in docs/file-format.md."""

from glyphfold.store.reading import FORMAT_VERSION, read
from glyphfold.store.saving import Target, save

__all__ = ["FORMAT_VERSION", "Target", "read", "save"]
