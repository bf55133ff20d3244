"""Every automatic drawing choice, made once, as plain data."""
