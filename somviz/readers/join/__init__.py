"""Joins tables into one collection of objects."""
