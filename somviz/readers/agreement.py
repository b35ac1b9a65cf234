"""Labels that several tables give must agree: that is the check on a join."""

from dataclasses import replace

import numpy as np

from somviz.model import InputError
from somviz.readers.alignment import GIVE_IDS, Alignment, Part
from somviz.readers.cells import is_meant_as_number
from somviz.readers.labels import Labels
from somviz.readers.vocabulary import words_of
from somviz.readers.wording import quoted


def merge_labels(parts: list[Part], alignment: Alignment) -> list[Labels]:
    """Every labelling once, in the order of the objects."""
    kept: list[tuple[Part, Labels]] = []
    for part in parts:
        for labels in (labels.at(alignment.rows[part]) for labels in part.labels):
            for index, (owner, known) in enumerate(kept):
                both = _in_shared_codes(known, labels)
                given = (both[0].codes > 0) & (both[1].codes > 0)
                differing = np.flatnonzero(given & (both[0].codes != both[1].codes))
                twins = owner is not part and _should_agree(known, labels)
                if twins and len(differing):
                    raise _disagreement({owner: known, part: labels}, int(differing[0]), alignment)
                if twins or np.array_equal(both[0].codes, both[1].codes):
                    kept[index] = owner, replace(both[0], codes=np.maximum(both[0].codes, both[1].codes))
                    break
            else:
                kept.append((part, labels))
    return [labels for _, labels in kept]


def _in_shared_codes(a: Labels, b: Labels) -> list[Labels]:
    """Both with the same code for the same classes, and 0 for none."""
    sets = list(dict.fromkeys([(), *a.sets, *b.sets]))
    index = {classes: code for code, classes in enumerate(sets)}
    overlapping = a.overlapping or b.overlapping
    return [
        replace(one, codes=np.array([index[s] for s in one.sets])[one.codes], sets=sets, overlapping=overlapping)
        for one in (a, b)
    ]


def _should_agree(a: Labels, b: Labels) -> bool:
    """Whether two tables' labels are meant to be the same labelling."""
    sizes, other_sizes = a.sizes(), b.sizes()
    shared = sizes.keys() & other_sizes.keys()
    numbers = all(map(is_meant_as_number, shared))
    if words_of(a.name) != words_of(b.name) and not (a.plain and b.plain):
        return sizes == other_sizes and not numbers and len(sizes) > 2
    pairs = len(np.unique(a.codes.astype(np.int64) * len(b.sets) + b.codes))
    if numbers and sizes.keys() != other_sizes.keys() and pairs == len(sizes) == len(other_sizes):
        return False  # the same classes under other names, such as numbers from 0 and from 1
    return bool(shared) or (
        words_of(a.name) == words_of(b.name) and sorted(sizes.values()) == sorted(other_sizes.values())
    )


def _disagreement(claims: dict[Part, Labels], index: int, alignment: Alignment) -> InputError:
    first, second = (
        f"{quoted(';'.join(labels.sets[labels.codes[index]]))} in row "
        f"{part.table.line(alignment.rows[part][index]):,} of {part.title}"
        for part, labels in claims.items()
    )
    if alignment.by_id:
        return InputError(
            f"The labels disagree: the id {quoted(alignment.ids[index].as_py())} is {first}, but {second}. "
            "Correct it, or rename one of the columns if they are different labellings."
        )
    return InputError(f"The rows do not line up: the label is {first}, but {second}. {GIVE_IDS}")
