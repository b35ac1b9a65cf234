"""Decides what each column of a table is: id, labels, group or features."""
