"""Finds the parameters: one file or folder for each kind of solver."""
