"""What takes one reading, inside the process where the measured code runs."""
