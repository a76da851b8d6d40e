"""Benchmark tools' results and tables of timings, each ending in Measurements."""
