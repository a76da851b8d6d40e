"""What people write in cells, read as numbers, dates and labels."""
