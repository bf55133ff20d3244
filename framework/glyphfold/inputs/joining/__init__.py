"""Second sources, such as labels, metadata and pictures, matched to the rows of the data."""
