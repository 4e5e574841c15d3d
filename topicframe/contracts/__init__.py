"""What a plugin offers, and the registry that finds it."""
