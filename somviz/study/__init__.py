"""A study: its folder, its tasks and their results."""
