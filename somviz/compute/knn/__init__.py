"""Leave-one-out k-nearest-neighbour scores, with fair ties."""

from somviz.compute.knn.scores import Score, knn_accuracy, score_features
from somviz.compute.knn.target import Target, prepare_target

__all__ = ["Score", "Target", "knn_accuracy", "prepare_target", "score_features"]
