"""Bytes in, tables out: a module per file format."""
