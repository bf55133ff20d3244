"""Matrices of numbers: making them from vectors or pairs, and checking them against their kind."""
