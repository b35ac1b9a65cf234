"""The analyses of a study, a module each."""
