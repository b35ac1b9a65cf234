"""A column of keywords or captions as a descriptor."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from somviz.descriptors.keywords import SCALING, latent_semantics, words_of
from somviz.model import Collection, Descriptor, InputError, Labelling, Origin
from somviz.text import listed, made_unique, quoted

SPELLED_OUT = 0.9
"""The share of memberships whose class is named in the object's text, from which the text saw the labels."""
_CHECKED = 5_000


class Texts(NamedTuple):
    """A column of words in the order of the objects, with what its descriptor will say of itself."""

    name: str
    cells: pa.Array
    origin: Origin
    incomplete: bool


def from_texts(name: str, texts: NDArray[np.object_]) -> Descriptor:
    """Returns the topics of the texts, by latent semantic indexing."""
    try:
        values = latent_semantics(texts.tolist())
    except InputError as error:
        raise InputError(f"The column {quoted(name)}: {error}") from None
    return Descriptor(name, values, tuple(f"topic {n + 1}" for n in range(values.shape[1])), SCALING, texts)


def with_texts(collection: Collection, columns: Sequence[Texts]) -> Collection:
    """Adds a descriptor of each named column, marked with the labellings that its words give away."""
    descriptors, notes = list(collection.descriptors), list(collection.notes)
    for place, (title, cells, origin, incomplete) in enumerate(columns):
        if (title, cells) in (other[:2] for other in columns[:place]):  # each table may repeat the captions
            continue
        name = made_unique([title], reserved=[descriptor.name for descriptor in descriptors])[0]
        texts = cells.to_numpy(zero_copy_only=False)
        seen = tuple(one.name for one in collection.labellings if _gives_away(texts, one))
        descriptors.append(replace(from_texts(name, texts), saw_labels=seen, incomplete=incomplete, origin=origin))
        if seen:
            notes.append(f"The words in {quoted(name)} give away the classes of {listed(seen)}.")
    return replace(collection, descriptors=tuple(descriptors), notes=tuple(notes))


def _gives_away(texts: NDArray[np.object_], labelling: Labelling) -> bool:
    return labelling.quantity is None and (_spells_out(texts, labelling) or _renames(texts, labelling))


def _spells_out(texts: NDArray[np.object_], labelling: Labelling) -> bool:
    """Tells whether the texts name their objects' classes. Empty texts, and classes with no word, do not count."""
    places = np.random.default_rng(0).permutation(np.flatnonzero(texts[labelling.members] != ""))[:_CHECKED]
    classes = np.searchsorted(labelling.starts, places, "right") - 1
    named = [
        words <= _singulars(texts[member])
        for member, code in zip(labelling.members[places], classes, strict=True)
        if (words := _singulars(labelling.classes[code]))
    ]
    return bool(named) and sum(named) >= SPELLED_OUT * len(named)


def _singulars(text: str) -> set[str]:
    """Returns the words without plural endings, so that the folder `foxes` is named by the keyword `fox`."""
    return {re.sub(r"(?<=\w\w)(ies|es|s|e|y)$", "", word) for word in words_of(text)}


def _renames(texts: NDArray[np.object_], labelling: Labelling) -> bool:
    """Tells whether each class has one text of its own, as when classes are numbers and the texts their names."""
    count = len(labelling.classes)
    if not 1 < count < len(labelling.members):
        return False
    given = texts[labelling.members]
    firsts = given[labelling.starts[:-1]]
    return len(set(firsts)) == count and bool((given == np.repeat(firsts, labelling.sizes)).all())
