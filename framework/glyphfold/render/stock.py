"""What the panels of one study share."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from glyphfold.dataset import Array
from glyphfold.render.atlas import Atlas, picture_atlas
from glyphfold.render.channels import Channels
from glyphfold.render.order import sample_rows
from glyphfold.results import Results

_RARE_SHARE = 0.005
_MOST_EARLY = 2000


class Stock:
    """Each part is made when first needed."""

    def __init__(self, results: Results) -> None:
        self.channels = Channels(results)

    @cached_property
    def pictures(self) -> Atlas:
        assert self.channels.data.pictures is not None
        return picture_atlas(self.channels.data.pictures)

    @cached_property
    def errors(self) -> int:
        return 0 if self.channels.wrong is None else int(np.count_nonzero(self.channels.wrong))

    @cached_property
    def rare(self) -> Array:
        """Rows of the classes so small that a sample could miss them."""
        labels = self.channels.data.labels
        if labels is None:
            return np.zeros(0, int)
        small = (labels.counts > 0) & (labels.counts <= min(_RARE_SHARE * len(labels.codes), _MOST_EARLY))
        if not small.any() or labels.counts[small].sum() > len(labels.codes) / 4:
            return np.zeros(0, int)
        return _some(np.r_[small, False][labels.codes])

    @cached_property
    def early(self) -> Array:
        """Rows drawn before all others, so that every frame has them: rare classes and errors."""
        wrong = self.channels.wrong
        return self.rare if wrong is None else np.union1d(self.rare, _some(wrong))


def _some(mask: Array) -> Array:
    rows = np.flatnonzero(mask)
    return np.asarray(rows[sample_rows(len(rows), _MOST_EARLY)])
