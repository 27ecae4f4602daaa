"""The unit of a column of numbers or dates, and its odd values."""
