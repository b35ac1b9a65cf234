"""Results in, figures out. Nothing here knows Dash."""
