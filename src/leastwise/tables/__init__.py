"""Arrays, frames and files as batches of typed, named columns."""
