"""One reader per benchmark tool, each ending in Measurements."""
