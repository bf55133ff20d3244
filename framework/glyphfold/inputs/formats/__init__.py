"""The readers. Each turns a file or a Python object into a `Table`."""
