"""Formats that are text, and the rows of cells that they share with spreadsheets."""
