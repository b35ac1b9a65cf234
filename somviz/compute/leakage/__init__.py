"""Finds what would let a score cheat: copies of objects, and columns that give the target away."""
