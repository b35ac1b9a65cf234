"""Background jobs: a process each, with a record in diskcache that any server worker can read."""
