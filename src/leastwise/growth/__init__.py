"""Complexity classes, verdicts, measuring until clear, guards and comparison."""
