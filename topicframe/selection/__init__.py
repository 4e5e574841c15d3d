"""Choosing the number of topics, or the model."""
