"""Reads and writes the parts of a view that the address holds."""
