"""Glyphfold tells you which picture of your data to trust, and shows it."""
