"""One reader for each benchmark tool, each yielding runs."""
