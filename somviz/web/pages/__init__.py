"""A module per page, with its callbacks."""
