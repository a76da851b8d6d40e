"""What is to be fitted: a model, a loss and rows, and the passes over the rows."""
