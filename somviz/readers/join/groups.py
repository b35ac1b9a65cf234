"""Groups: objects that belong together, such as one patient's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from somviz.model import Groups, InputError, Labelling
from somviz.readers.columns.labels import Labels
from somviz.readers.columns.parsed import Alignment, ParsedTable
from somviz.readers.join.validate import merge_labels
from somviz.readers.sources import NO_COLUMN
from somviz.text import counted, listed, quoted

FEWEST_GROUPS = 5


def named_groups(parts: list[ParsedTable], alignment: Alignment, objects: NDArray[np.integer]) -> Groups | None:
    """Returns the groups that the user named. Tables that repeat the column must agree on it."""
    merged = [one for _, one in merge_labels([(part, part.groups) for part in parts if part.groups], alignment)]
    if len(merged) > 1:
        names = listed([one.name for one in merged])
        raise InputError(
            f"The group columns {names} differ. On the Data page, set Group column to None for all but one."
        )
    return _as_groups(merged[0].at(objects)) if merged else None


def guessed_groups(
    parts: list[ParsedTable],
    alignment: Alignment,
    objects: NDArray[np.integer],
    labellings: Sequence[Labelling],
    scored: str | None,
) -> Groups | None:
    """Returns the coarsest column of subjects that suits the target, or else one that does not, marked as unfit."""
    if any("group" in part.log.corrected for part in parts):
        return None
    found, claims = [], [(part, one) for part in parts for one in part.subjects]
    for part, labels in merge_labels(claims, alignment):
        groups = _as_groups(labels.at(objects))
        if (count := int(groups.codes.max()) + 1) < len(objects):
            unfit = tuple(one.name for one in labellings if count < FEWEST_GROUPS or not _suits(groups.codes, one))
            found.append((scored in unfit, count, part, replace(groups, guessed=True, unfit=unfit)))
    if not (found and labellings):
        return None
    is_unfit, count, part, groups = min(found, key=lambda one: one[:2])
    name = quoted(groups.name)
    if not is_unfit:
        said = f"Objects with the same {name} do not vote for each other ({counted(count, 'group')})."
        part.log.offer(said, "Let them vote", "group", NO_COLUMN, f"--group-column '{NO_COLUMN}'")
        if (guess := part.log.guesses.get("group")) and groups.name in guess.options:
            part.log.guesses["group"] = replace(guess, answer=groups.name)
            part.log.preview = [replace(c, role="group") if c.name == groups.name else c for c in part.log.preview]
    elif groups.name != scored:
        cause = f"there are only {count}" if count < FEWEST_GROUPS else "some classes have only one"
        part.log.highlight(
            f"Objects with the same {name} vote for each other, since {cause}. That may raise the scores."
        )
    return groups


def _as_groups(labels: Labels) -> Groups:
    """Numbers the groups from 0. An object with an empty cell is a group of its own."""
    codes = np.where(labels.labelled, labels.codes, len(labels.sets) + np.arange(len(labels.codes)))
    return Groups(labels.name, np.unique(codes, return_inverse=True)[1].astype(np.int64))


def _suits(groups: NDArray[np.int64], labelling: Labelling) -> bool:
    """Tells whether the classes of two groups or more hold nine in ten objects. The others could not be scored."""
    codes, starts = groups[labelling.members], labelling.starts[:-1]
    mixed = np.maximum.reduceat(codes, starts) > np.minimum.reduceat(codes, starts)
    return bool(mixed.sum() >= min(2, len(mixed)) and labelling.sizes[mixed].sum() >= 0.9 * len(codes))
