"""Arrays in, arrays out: sums and the solvers. The only Numba."""
