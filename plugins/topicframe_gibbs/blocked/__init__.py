"""Samplers that draw a topic for each token, a block of the vocabulary at a time."""
