"""Embedding, scoring and comparing."""
