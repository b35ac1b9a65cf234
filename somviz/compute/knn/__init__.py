"""Leave-one-out k-nearest-neighbour scores, with fair ties."""

from somviz.compute.knn.scores import Score, knn_accuracy, score_classes

__all__ = ["Score", "knn_accuracy", "score_classes"]
