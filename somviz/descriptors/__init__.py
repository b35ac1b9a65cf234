"""Pictures and keywords in, descriptors out."""
