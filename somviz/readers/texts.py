"""A column of keywords or captions as a descriptor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from somviz.descriptors.keywords import SCALING, latent_semantics, words_of
from somviz.model import Descriptor, InputError, Labelling
from somviz.readers.wording import quoted

SPELLED_OUT = 0.9
"""The share of memberships whose class is named in the object's text, from which the text saw the labels."""
_CHECKED = 5_000


def from_texts(name: str, texts: NDArray[np.object_]) -> Descriptor:
    try:
        values = latent_semantics(texts.tolist())
    except InputError as error:
        raise InputError(f"The column {quoted(name)}: {error}") from None
    return Descriptor(name, values, tuple(f"topic {n + 1}" for n in range(values.shape[1])), SCALING, texts)


def marked(descriptor: Descriptor, labellings: Sequence[Labelling]) -> Descriptor:
    """With the labellings that its words give away."""
    if descriptor.texts is None:
        return descriptor
    return replace(descriptor, saw_labels=tuple(one.name for one in labellings if _spells_out(descriptor.texts, one)))


def _spells_out(texts: NDArray[np.object_], labelling: Labelling) -> bool:
    places = np.random.default_rng(0).permutation(len(labelling.members))[:_CHECKED]
    classes = np.searchsorted(labelling.starts, places, "right") - 1
    named = [
        (words := words_of(labelling.classes[code])) and words <= words_of(texts[member])
        for member, code in zip(labelling.members[places], classes, strict=True)
    ]
    return sum(map(bool, named)) >= SPELLED_OUT * len(named)
