"""Where the measured code runs: a copy of the caller, a new Python, or the caller."""
