"""Lists pictures, and matches them with the rows of tables."""
