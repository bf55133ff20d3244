"""What a plugin declares, the hooks that offer it, its options, and the registry that finds it."""
