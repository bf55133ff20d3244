"""The built-in embedders, metrics and criteria. They use only what any plugin can."""
