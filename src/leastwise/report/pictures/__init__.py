"""Results as Matplotlib figures and animations."""
