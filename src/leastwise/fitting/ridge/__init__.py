"""Regresses targets on the columns of a matrix, with an optional ridge penalty."""
