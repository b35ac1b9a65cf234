"""Count the relevant objects that a search by example finds, with simulated feedback.

    python benchmarks/search.py mfeat-* --labels labels.txt

A search starts from one example and shows five rounds of 20 objects. An object is relevant if it has the
example's class. With no files, the data is the Digits example.
"""

import argparse
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from somviz.compute.parallel import all_cores
from somviz.compute.relevance import best_unseen, rank, relevance_field
from somviz.compute.scaling import fit_scaler
from somviz.compute.som.lattice import Lattice, map_lattices
from somviz.compute.som.tree import default_sides, train_tree
from somviz.model import Collection, Labelling
from somviz.readers.arrays import read_arrays
from somviz.readers.paths import read_whole, sources_of
from somviz.readers.sources import ColumnNames
from somviz.study.examples import digits

ROUNDS, SHOWN = 5, 20

Objects = NDArray[np.int64]
Search = Callable[[Objects, Objects, int], Objects]
"""From the relevant objects and the rejected ones to so many more."""


def on_maps(maps: list[tuple[Lattice, NDArray]]) -> Search:
    def search(relevant: Objects, rejected: Objects, count: int) -> Objects:
        fields = [relevance_field(units[relevant], units[rejected], lattice) for lattice, units in maps]
        return rank(maps, fields, np.r_[relevant, rejected], count)[0]

    return search


def by_distance(X: NDArray) -> tuple[Search, Search]:
    """Two uses of feedback: move the query to the mean of the relevant, or compare the nearest mark of each kind."""
    lengths = np.einsum("ij,ij->i", X, X)

    def to_nearest(points: NDArray) -> NDArray:
        squares = (np.einsum("ij,ij->i", points, points)[:, None] - 2 * points @ X.T).min(axis=0) + lengths
        return np.sqrt(squares.clip(min=np.finfo(float).tiny))

    def moved_query(relevant: Objects, rejected: Objects, count: int) -> Objects:
        return best_unseen(-to_nearest(X[relevant].mean(axis=0, keepdims=True)), np.r_[relevant, rejected], count)

    def nearest_marks(relevant: Objects, rejected: Objects, count: int) -> Objects:
        scores = -to_nearest(X[relevant]) / (to_nearest(X[rejected]) if len(rejected) else 1)
        return best_unseen(scores, np.r_[relevant, rejected], count)

    return moved_query, nearest_marks


def found(search: Search, example: int, members: Objects, rounds: int) -> int:
    """One round shows all the objects at once, which is the search with no feedback."""
    relevant, rejected = np.array([example]), np.array([], np.int64)
    for _ in range(rounds):
        shown = search(relevant, rejected, ROUNDS * SHOWN // rounds)
        right = np.isin(shown, members)
        relevant, rejected = np.r_[relevant, shown[right]], np.r_[rejected, shown[~right]]
    return len(relevant) - 1


def draw_queries(labelling: Labelling, count: int, seed: int) -> list[tuple[int, Objects]]:
    """Examples, each with the members of its class."""
    places = np.random.default_rng(seed).permutation(len(labelling.members))[:count]
    classes = np.searchsorted(labelling.starts, places, side="right") - 1
    return [(labelling.members[place], labelling.members_of(c)) for place, c in zip(places, classes, strict=True)]


def read(files: list[str], labels: str | None) -> Collection:
    if not files:
        tables = {name: table.set_index("id") for name, table in digits().items() if not isinstance(table, bytes)}
        classes = tables.pop("digit")["label"]
        return read_arrays(tables, classes)
    with sources_of(files, labels) as sources:
        collection = read_whole(sources, ColumnNames()).collection
    assert collection
    return collection


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", metavar="FILE")
    parser.add_argument("--labels", metavar="FILE")
    parser.add_argument("--queries", type=int, default=500, help="examples to start from (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the maps and the examples (default: %(default)s)")
    options = parser.parse_args()
    collection = read(options.files, options.labels)
    if not collection.labellings:
        parser.error("the files hold no classes: give --labels")
    queries = draw_queries(collection.labellings[0], options.queries, options.seed)

    def measure(search: Search, rounds: int) -> str:
        with all_cores() as cores:
            counts = cores.map(lambda query: found(search, *query, rounds), queries)
        return f"{np.mean(counts):.1f} ± {np.std(counts) / np.sqrt(len(counts)):.1f}"

    def show(*cells: str) -> None:
        print(f"{cells[0]:<34}" + "".join(f"{cell:>16}" for cell in cells[1:]), flush=True)

    features, maps = {}, []
    for descriptor in collection.descriptors:
        X = features[descriptor.name] = fit_scaler(descriptor.values, "standard").apply(np.asarray(descriptor.values))
        trained = train_tree(X, map_lattices(default_sides(len(X))), seed=options.seed)
        maps += [(lattice, trained_map.units) for lattice, trained_map in trained.items()]
    # As in a study's pairs, each descriptor has the same total variance.
    features["all joined"] = np.hstack([X / np.sqrt(X.var(axis=0).sum()) for X in features.values()])

    print(f"Relevant objects among {ROUNDS * SHOWN} shown: mean ± standard error of {len(queries)} searches\n")
    show("", "no feedback", "feedback")
    show("maps of all descriptors", measure(on_maps(maps), 1), measure(on_maps(maps), ROUNDS))
    print()
    show("nearest neighbours", "no feedback", "moved query", "nearest marks")
    for name, X in features.items():
        moved, marks = by_distance(X.astype(float))
        show(name, measure(moved, 1), measure(moved, ROUNDS), measure(marks, ROUNDS))


if __name__ == "__main__":
    main()
