"""The study file: plain HDF5, described in docs/file-format.md."""

from glyphfold.store.reading import FORMAT_VERSION, read
from glyphfold.store.saving import check_target, save

__all__ = ["FORMAT_VERSION", "check_target", "read", "save"]
