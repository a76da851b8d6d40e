"""Sizes, inputs, the worker process and meters; knows nothing of fitting."""
