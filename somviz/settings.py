"""How a collection is studied."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

from somviz.model import SCALINGS, InputError, Scaling

SIDES = range(2, 513)
DIMS = range(1, 200_001)
SEEDS = range(2**32)
MOST_DIMS = 256
"""Points on one curve."""
MOST_UNITS = SIDES[-1] ** 2
_SINGLE_NUMBERS = {
    "seed": ("The seed", SEEDS),
    "seeds": ("The number of seeds", range(1, 21)),
    "k": ("k", range(1, 101)),
    "hidden": ("The autoencoder’s width", range(1, 513)),
    "sample": ("The sample", range(100, 10**8 + 1)),
}


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the data."""

    sides: tuple[int, ...] | None = None
    scale: Scaling | None = None
    dims: tuple[int, ...] = (1, 2, 3, 4)
    seed: int = 0
    labelling: str | None = None
    k: int = 5
    lattices: tuple[int, ...] = (2500, 50, 15, 7)
    """The side of the SOM reducer's lattice for d = 1 to 4. The split SOM uses the second."""
    hidden: int | None = None
    held_out: bool = False
    select: bool = False
    """Adds the curve of floating feature selection."""
    seeds: int = 1
    """Over how many seeds the entropies' spread is measured."""
    embedding: bool = False
    sample: int | None = None
    """How many objects are trained on and scored. By default all, unless they would not fit in memory."""
    scales: Mapping[str, Scaling] = field(default_factory=dict)
    """Exceptions to `scale`, by descriptor."""
    twins: Mapping[str, tuple[Scaling, ...]] = field(default_factory=dict)
    """Further scalings to study a descriptor under."""

    def __post_init__(self) -> None:
        checked: dict[str, object] = {"dims": _rising("A dimension d", self.dims, DIMS)}
        if self.sides is not None:
            checked["sides"] = _rising("A side", self.sides, SIDES)
            if not checked["sides"]:
                raise InputError("Give at least one side, such as 16.")
        if len(set(self.dims)) > MOST_DIMS:
            raise InputError(f"A curve can have {MOST_DIMS} points at most. Leave some d out, as in 1-8,16,32.")
        if len(self.lattices) != 4:
            raise InputError("Give four lattice sides, for d = 1 to 4, such as 2500,50,15,7.")
        checked["lattices"] = tuple(
            _whole(f"The lattice’s side for d = {d}", side, range(2, int(MOST_UNITS ** (1 / d) + 1e-6) + 1))
            for d, side in enumerate(self.lattices, 1)
        )
        for name, (what, allowed) in _SINGLE_NUMBERS.items():
            if getattr(self, name) is not None or name not in ("hidden", "sample"):
                checked[name] = _whole(what, getattr(self, name), allowed)
        for scaling in (self.scale, *self.scales.values(), *(s for twins in self.twins.values() for s in twins)):
            if scaling not in (None, *SCALINGS):
                raise InputError(f"There is no scaling {scaling!r}. Choose from {', '.join(SCALINGS)}.")
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def parse_numbers(text: str) -> tuple[int, ...]:
    """A list as people type it: `4,16`, `4 16`, `1-4, 8` or `none`."""
    if text.strip().lower() == "none":
        return ()
    numbers: list[int] = []
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*(?:[-–]|\.\.)\s*", "-", text)):
        if not (match := re.fullmatch(r"(\d{1,10})(?:-(\d{1,10}))?", word)):
            raise InputError(f"{text!r} is not a list of whole numbers, such as 2,4.")
        run = range(int(match[1]), int(match[2] or match[1]) + 1)
        if not 0 < len(run) <= MOST_DIMS:
            raise InputError(f"{word!r} is not a rising range of up to {MOST_DIMS} numbers, such as 1-8.")
        numbers += run
    return tuple(numbers)


def write_numbers(numbers: Sequence[int], separator: str = ",") -> str:
    return separator.join(map(str, numbers)) or "none"


def _rising(what: str, values: Sequence[int], allowed: range) -> tuple[int, ...]:
    return tuple(sorted({_whole(what, value, allowed) for value in values}))


def _whole(what: str, value: object, allowed: range) -> int:
    if not isinstance(value, Integral) or int(value) not in allowed:
        raise InputError(f"{what} must be a whole number from {allowed[0]} to {allowed[-1]:,}, not {value!r}.")
    return int(value)
