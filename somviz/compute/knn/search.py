"""The exact nearest neighbours of points among themselves: by a tree in few dimensions, by a scan in many."""

from typing import Protocol

from somviz.compute.knn.points import Floats, Ints, read_only
from somviz.compute.knn.scan import Scan
from somviz.compute.knn.sparse import SparseScan
from somviz.compute.knn.tree import Tree
from somviz.compute.matrices import Matrix, SparseMatrix


class Search(Protocol):
    order: Ints
    """All points, near ones together. `nearest` knows each point by its place in this order."""
    batch: int
    """How many to ask about at a time."""

    def nearest(self, queries: Ints, barred: Ints, count: int) -> tuple[Floats, Ints]:
        """The distances and numbers of the `count` nearest points to each query point, nearest first.

        Query q passes over the points whose keeper is `barred[q]`. Where points run out, the rest are ∞ and −1.
        """


def neighbour_search(places: Matrix, keepers: Ints) -> Search:
    """Returns the search that suits the points. A keeper is the one group at a point, or −1 if there are several."""
    if isinstance(places, SparseMatrix):
        return SparseScan(places, keepers)
    places = read_only(places)
    points, columns = places.shape
    # A tree prunes well only if the points far outnumber the 2^D corners of their space.
    return Tree(places, keepers) if columns <= 6 or points >> columns >= 128 else Scan(places, keepers)
