"""What a fit says: its statistics, intervals, diagnostics and saved form."""
