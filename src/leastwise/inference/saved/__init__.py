"""A fit as a JSON file, without its rows."""
