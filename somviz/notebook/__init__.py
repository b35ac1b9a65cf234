"""A study in a notebook: its summary, its live dashboard, and its results beside the user's own table."""
