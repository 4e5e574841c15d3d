"""Gibbs sampling where each slice of the documents words the topics in its own way."""
