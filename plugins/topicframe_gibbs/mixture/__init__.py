"""The sampler for one topic per document."""
