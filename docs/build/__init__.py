"""Builds the manual: runs its examples, writes its reference, and makes its notebooks."""
