"""Reads descriptors that are too large for memory, where they lie."""
