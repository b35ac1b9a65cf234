"""A map's codebook for other programs, and the scaling that it is in."""

import io
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.lib import format as npy

from somviz.compute.parallel import chunks
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.space import as_shown
from somviz.model import SCALING_WORDS
from somviz.study.analyses.scaling import scaler_of, scaling_of
from somviz.study.results import Results

_BLOCK_VALUES = 50_000


def npy_blocks(results: Results, descriptor: str, lattice: Lattice) -> Iterator[bytes]:
    """Yields a NumPy file with a row per unit, numbered row × columns + column."""
    shape, header = (results.lattice(lattice).size, len(results.codebook_columns(descriptor))), io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    yield header.getvalue()
    for block in _blocks(results, descriptor, lattice):
        yield block.astype("<f8").tobytes()


def cod_blocks(results: Results, descriptor: str, lattice: Lattice) -> Iterator[bytes]:
    """Yields SOM_PAK's map file. Its x is a unit's column, and its odd rows of hexagons lie to the right."""
    names = [re.sub(r"\s+", "_", name) for name in results.codebook_columns(descriptor)]
    scaling = SCALING_WORDS[scaling_of(results, descriptor)]
    (rows, columns), topology = lattice.shape, {"square": "rect", "hex": "hexa"}[lattice.grid]
    yield f"{len(names)} {topology} {columns} {rows} gaussian\n# scaling: {scaling}\n#n {' '.join(names)}\n".encode()
    for block in _blocks(results, descriptor, lattice):
        np.savetxt(text := io.BytesIO(), block, fmt="%.9g")  # all that SOM_PAK's single precision holds
        yield text.getvalue()


def _blocks(results: Results, descriptor: str, lattice: Lattice) -> Iterator[np.ndarray]:
    """Yields the codebook a few units at a time, since in full it may be far larger than it is stored."""
    space, points = results.space_of_maps(descriptor), results.unit_points(descriptor, lattice)
    size = _BLOCK_VALUES // len(results.codebook_columns(descriptor)) + 1
    return (as_shown(space, points[rows]) for rows in chunks(len(points), size))


def scaling_table(results: Results, descriptor: str) -> pd.DataFrame:
    """Returns, for each column that varies, the mean that fills a gap, and what is subtracted and divided by.

    If values are first mapped one by one, `first` says how, and the `knot` columns hold the bounds or the quantiles.
    If the codebooks are of leading components, those are the scaled row less `centre`, times the `PC` columns.
    """
    space = results.space_of_maps(descriptor)
    scaler = scaler_of(results, descriptor)
    table = pd.DataFrame({"column": results.values(descriptor)["columns"][scaler.kept], "mean": scaler.mean})
    first, centred, standardised, unit_rows = scaler.stages
    table = table.assign(subtract=scaler.mean if centred else 0.0, divide=scaler.spread if standardised else 1.0)
    table = table.assign(unit_rows=unit_rows, **({"first": first} if first else {}))
    if "axes" in space and not space.get("own_columns"):
        axes = pd.DataFrame(space["axes"].T, columns=results.codebook_columns(descriptor))
        table = table.assign(centre=space["centre"]).join(axes)
    return table.join(pd.DataFrame(scaler.knots).add_prefix("knot "))
