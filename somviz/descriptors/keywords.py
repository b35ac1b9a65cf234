"""Keywords and captions become a descriptor by latent semantic indexing."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from somviz.model import InputError, Scaling

SCALING: Scaling = "unit"
"""Texts are compared by the cosine. Standardising would give the weakest topic the weight of the strongest."""
NEGLIGIBLE = 1e-4

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{Nl}]]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = regex.compile(rf"(?V1)((?:{_UNSPACED}\p{{M}}*)+)|({_LETTER}[{_LETTER}\p{{M}}]*|\p{{Emoji_Presentation}})")
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_IDEOGRAPH = regex.compile(r"\p{Han}")
# Soft hyphens, joiners and the like, but not the zero-width space; and the dot that folding leaves on a Turkish İ.
_INVISIBLE = regex.compile(r"(?V1)[\p{Default_Ignorable_Code_Point}--\u200b]|(?<=i)\u0307")


def words_of(text: str) -> set[str]:
    """Runs of letters and digits, without case. Scripts with no spaces give pairs of characters, and ideographs."""
    words = set()
    for unspaced, word in _WORD.findall(_INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold())):
        if word:
            words.add(word)
        else:
            words.update([a + b for a, b in pairwise(_CHARACTER.findall(unspaced))] or [unspaced])
            words.update(_IDEOGRAPH.findall(unspaced))
    return words


def latent_semantics(
    texts: Sequence[str], dimensions: int = 150, *, seed: int = 0, of: Sequence[str] | None = None
) -> NDArray[np.float32]:
    """A row per text, or per text `of` others: its words, weighted by rarity, along the strongest topics of `texts`.

    There are fewer than `dimensions` columns if the texts span fewer. A text with no words is a row of zeros.
    """
    # Slow to import, and not needed by those who only ask for words.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    from somviz.compute.parallel import all_cores

    if dimensions < 1:
        raise InputError(f"Keywords need at least 1 dimension, not {dimensions}.")
    if not any(map(words_of, texts)):
        raise InputError("There are no words in it. Choose a column of keywords or captions.")
    vocabulary = TfidfVectorizer(analyzer=lambda text: sorted(words_of(text)))
    weights = vocabulary.fit_transform(texts)
    with all_cores():  # holds BLAS to one thread, so that the result does not depend on their number
        _, strengths, topics = randomized_svd(weights, min(dimensions, *weights.shape), n_iter=7, random_state=seed)
    weights = weights if of is None else vocabulary.transform(of)
    rows = (weights @ topics[strengths > 1e-8 * strengths[0]].T).astype(np.float32)
    rows[np.linalg.norm(rows, axis=1) < NEGLIGIBLE] = 0  # outside every topic: unit rows would magnify its rounding
    return rows
