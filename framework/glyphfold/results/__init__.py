"""Layouts, scores and studies as plain data, with their ranking, merging and tables."""

from glyphfold.results.records import ORIGINAL, Aspect, Explanation, Layout, Results, Score, Trial

__all__ = ["ORIGINAL", "Aspect", "Explanation", "Layout", "Results", "Score", "Trial"]
