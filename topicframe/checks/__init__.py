"""Runs a method and a reference on one problem, and says whether they agree."""
