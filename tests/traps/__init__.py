"""Inputs that invite a wrong answer or a needless refusal.

Expected values come from how the data were made, or from NumPy, SciPy or statsmodels.
"""
