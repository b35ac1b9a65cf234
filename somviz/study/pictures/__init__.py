"""Describes a study's pictures, and keeps their thumbnails."""
