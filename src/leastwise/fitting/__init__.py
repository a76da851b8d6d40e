"""Drives the passes over a table and turns solutions into results."""
