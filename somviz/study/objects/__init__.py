"""From a study's results down to its objects: their table, filters on it, markers, clusters and neighbours."""
