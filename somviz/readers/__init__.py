"""Files in, a collection out."""
