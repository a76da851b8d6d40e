"""Arrays in, arrays out: moments and the solvers. The only Numba."""
