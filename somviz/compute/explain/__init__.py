"""Measures that explain a verdict: markers, associations, the number of clusters, doubtful labels and strangers."""
