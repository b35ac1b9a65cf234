"""Runs tasks, in this process or on a cluster."""
