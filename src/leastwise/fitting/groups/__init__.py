"""`by=`: one fit for each group of rows, returned as a table."""
