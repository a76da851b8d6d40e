"""Fits equations that are not linear in their parameters."""
