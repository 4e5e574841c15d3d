"""Whether to trust a fit, and its draws in ArviZ."""
