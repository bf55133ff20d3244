"""What a picture shows: its regions and islands, what sets rows apart, and which rows are doubtful."""

from glyphfold.analysis.analysis import DOUBTS, Analysis

__all__ = ["DOUBTS", "Analysis"]
