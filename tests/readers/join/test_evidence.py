"""A join by position is doubted only where the values speak against it."""

import numpy as np
import pytest

RNG = np.random.default_rng(0)
SORTED = np.repeat(np.arange(4), 75)
LATENT = RNG.normal(size=(300, 3)) + 4 * RNG.normal(size=(4, 3))[SORTED]
VIEWS = [LATENT @ RNG.normal(size=(3, 8)) + 0.5 * RNG.normal(size=(300, 8)) for _ in range(3)]
SHUFFLED = RNG.permutation(300)
WITHIN = SHUFFLED[np.argsort(SORTED[SHUFFLED], kind="stable")]
OF_CLASSES_ONLY = RNG.normal(size=(300, 8)) + 4 * RNG.normal(size=(4, 8))[SORTED]


@pytest.mark.parametrize(
    ("third", "order", "doubted"),
    [
        (VIEWS[2], np.arange(300), False),
        (VIEWS[2][WITHIN], np.arange(300), True),
        (VIEWS[2][SHUFFLED], SHUFFLED, True),
        (OF_CLASSES_ONLY, SHUFFLED, False),
    ],
    ids=["in line", "shuffled within sorted classes", "shuffled", "following unsorted classes"],
)
def test_the_file_in_another_order_is_the_only_note_that_stands_out(files, third, order, doubted):
    tables = {"a.npy": VIEWS[0], "bb.npy": VIEWS[1], "c.npy": third, "y.npy": SORTED}
    found = files.read({name: values[order] for name, values in tables.items()})
    standing_out = [note for note in found.notes if note not in found.details]
    assert [note[:38] for note in standing_out] == ["c.npy: It was joined by position, but "] * doubted
    assert list(found.notes[: len(standing_out)]) == standing_out
