"""The Fit, and the ways to make, extend, save and load one."""
