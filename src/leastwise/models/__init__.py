"""Equation and formula text as terms; the named models."""
