"""Results as terminal text, figures, animations and HTML."""
