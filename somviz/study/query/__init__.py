"""Questions that a finished study answers with no further run."""
