"""Kernels for many groups at once, and for finding the groups."""
