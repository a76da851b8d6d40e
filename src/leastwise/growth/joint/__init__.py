"""Growth in two or three sizes at once."""
