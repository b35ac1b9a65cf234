"""The analyses of a study, a module each. `plan.ANALYSES` lists them."""
