"""Scoring layouts fairly: criteria, measuring, held-out rows and intervals."""
