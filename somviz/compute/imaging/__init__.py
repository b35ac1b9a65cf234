"""Descriptors of one picture in the manner of MPEG-7. `docs/pictures.md` defines them.

Pictures are float32 from 0 to 1: grey of shape (height, width), or RGB of shape (height, width, 3).
"""
