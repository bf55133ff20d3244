"""What a table's columns mean: numbers, times, categories, identifiers, labels and groups."""
