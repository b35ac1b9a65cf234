"""The Dimensions page."""
