"""Every automatic choice about a picture. `figure.Figure` makes them, and the result is a `model.Scene`."""
