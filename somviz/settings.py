"""How a collection is studied. Each setting is declared once: the command line and the form are made from this."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from numbers import Integral
from typing import Any, Literal, get_args

from somviz.compute.som.lattice import GRIDS, LARGEST_SIDE, MOST_UNITS, SMALLEST_SIDE, Grid, Side, map_lattices
from somviz.model import SCALINGS, InputError, Scaling, ScalingSetting, TargetKind

DIMS = range(1, 200_001)
SEEDS = range(2**32)
MOST_DIMS = 256
"""Points on one curve."""


@dataclass(frozen=True)
class Option:
    """How a setting is shown, typed and checked. One whose default is True or False is a switch."""

    label: str
    help: str
    check: Callable[[Any], Any] = lambda value: value
    """Returns the value in its one proper form, or raises InputError."""
    parse: Callable[[str], Any] = str
    metavar: str = "N"
    choices: Sequence[str] = ()
    form: Literal["main", "curves"] | None = None
    """The part of the dashboard's form that holds it, if any."""


def parse_numbers(text: str) -> tuple[int, ...]:
    """Reads a list as people type it: `4,16`, `4 16`, `1-4, 8` or `none`."""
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


def write_setting(value: object, separator: str = ",") -> str:
    """Writes a setting's value as it would be typed."""
    if isinstance(value, tuple):
        return separator.join(map(str, value)) or "none"
    return "" if value is None else str(value)


def _parse_number(text: str) -> int:
    if not text.strip().isdecimal() or len(text) > 20:
        raise InputError(f"{text!r} is not a whole number, such as 5.")
    return int(text)


def _whole(what: str, allowed: range, value: object) -> int:
    if not isinstance(value, Integral) or int(value) not in allowed:
        raise InputError(f"{what} must be a whole number from {allowed[0]} to {allowed[-1]:,}, not {value!r}.")
    return int(value)


def _rising(what: str, allowed: range, values: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted({_whole(what, allowed, value) for value in values}))


def _parse_sides(text: str) -> tuple[Side, ...]:
    oblong = re.compile(r"\b(\d+)\s*[x×]\s*(\d+)\b", re.IGNORECASE)
    return (*parse_numbers(oblong.sub(",", text)), *map("x".join, oblong.findall(text)))


def _check_sides(sides: Sequence[Side]) -> tuple[Side, ...]:
    """Returns whole numbers, or all as text if any map is oblong, so that a table's column has one type."""
    try:
        names = tuple(lattice.side for lattice in map_lattices(sides))
    except ValueError as error:
        raise InputError(str(error)) from None
    return names if all(isinstance(name, int) for name in names) else tuple(map(str, names))


def _check_dims(dims: Sequence[int]) -> tuple[int, ...]:
    if len(set(dims)) > MOST_DIMS:
        raise InputError(f"A curve can have {MOST_DIMS} points at most. Leave some d out, as in 1-8,16,32.")
    return _rising("A dimension d", DIMS, dims)


def _check_lattices(sides: Sequence[int]) -> tuple[int, ...]:
    if len(sides) != 4:
        raise InputError("Give four lattice sides, for d = 1 to 4, such as 2500,50,15,7.")
    return tuple(
        _whole(f"The lattice’s side for d = {d}", range(2, int(MOST_UNITS ** (1 / d) + 1e-6) + 1), side)
        for d, side in enumerate(sides, 1)
    )


def _one_of(what: str, choices: Sequence[str], value: Any) -> Any:
    if value not in choices:
        raise InputError(f"There is no {what} {value!r}. Choose from {', '.join(choices)}.")
    return value


def _setting(default: Any, label: str, about: str, **details: Any) -> Any:
    if choices := details.get("choices"):
        details = {"check": partial(_one_of, label.lower(), choices), "metavar": "|".join(choices)} | details
    return field(default=default, metadata={"option": Option(label, about, **details)})


def _number(default: int | None, label: str, about: str, allowed: range, **details: Any) -> Any:
    return _setting(default, label, about, check=partial(_whole, label, allowed), parse=_parse_number, **details)


def _numbers(default: Any, label: str, about: str, check: Callable[[Any], Any], **details: Any) -> Any:
    return _setting(default, label, about, check=check, parse=parse_numbers, metavar="LIST", **details)


@dataclass(frozen=True)
class Settings:
    """How a collection is studied. `analyze` takes each setting as a keyword. None leaves the choice to the data.

    Parameters
    ----------
    scales : mapping of str to str
        Exceptions to `scale`, by descriptor. `scale` may be such a mapping too.
    twins : mapping of str to tuple of str
        Further scalings to study a descriptor under.
    """

    labelling: str | None = _setting(
        None, "Labelling to score", "By default the likeliest.", metavar="NAME", form="main"
    )
    target: TargetKind | None = _setting(
        None, "Target", "What the labelling’s numbers are. By default a guess.", choices=get_args(TargetKind)
    )
    sides: tuple[Side, ...] | None = _setting(
        None,
        "Map sides",
        f"Units along an edge, {SMALLEST_SIDE} to {LARGEST_SIDE}, or rows by columns: 16, 10x14.",
        check=_check_sides,
        parse=_parse_sides,
        metavar="LIST",
        form="main",
    )
    grid: Grid = _setting("square", "Grid", "The shape of the maps’ units.", choices=GRIDS, form="main")
    scale: ScalingSetting | None = _setting(
        None, "Scaling", "Of every descriptor. With auto, each gets the one that suits it.", choices=("auto", *SCALINGS)
    )
    dims: tuple[int, ...] | None = _numbers(
        None,
        "Dimensions d",
        "Such as 1-4, 8, or none. By default, doubling up to all columns.",
        _check_dims,
        form="curves",
    )
    k: int | None = _number(
        None, "Neighbours k", "They vote. By default 5, or fewer for tiny classes.", range(1, 101), form="curves"
    )
    balance: bool = _setting(True, "Balance classes", "Each counts equally, whatever its size.", form="curves")
    group_copies: bool = _setting(
        True, "Group copies", "Copies of an object do not vote for each other.", form="curves"
    )
    drop_leaks: bool = _setting(
        True, "Set leaks aside", "Columns that give the target away take no part.", form="curves"
    )
    lattices: tuple[int, ...] = _numbers(
        (2500, 50, 15, 7), "Lattice sides", "Of the SOM reducer, for d = 1 to 4.", _check_lattices, form="curves"
    )
    hidden: int | None = _number(None, "Autoencoder width", "Units in a tanh layer.", range(1, 513), form="curves")
    held_out: bool = _setting(True, "Held out", "Score objects that the reducer never saw.", form="curves")
    select: bool = _setting(False, "Feature selection", "A further curve, of original columns.", form="curves")
    predict_all: bool = _setting(False, "Predict all", "Predict and doubt every object, and not just 10,000.")
    embedding: bool = _setting(
        False, "Pretrained embedding", "DINOv2 of the pictures, as a yardstick. It is far slower.", form="main"
    )
    seed: int = _number(0, "Seed", "The same seed gives the same results.", SEEDS, form="main")
    seeds: int = _number(1, "Seeds", "Measure the entropies’ spread over this many.", range(1, 21))
    sample: int | None = _number(
        None, "Sample", "Train on and score this many objects. By default, all that fit.", range(100, 10**8 + 1)
    )
    scales: Mapping[str, ScalingSetting] = field(default_factory=dict)
    twins: Mapping[str, tuple[Scaling, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.scale, Mapping):
            object.__setattr__(self, "scales", {**self.scale, **self.scales})
        if isinstance(self.scale, Mapping) or self.scale == "auto":
            object.__setattr__(self, "scale", None)
        for name, option in OPTIONS.items():
            if (value := getattr(self, name)) is not None or DEFAULTS[name] is not None:
                object.__setattr__(self, name, option.check(value))
        for asked in self.scales.values():
            OPTIONS["scale"].check(asked)
        for scaling in (one for twins in self.twins.values() for one in twins):
            _one_of("scaling", SCALINGS, scaling)


OPTIONS: dict[str, Option] = {one.name: one.metadata["option"] for one in fields(Settings) if one.metadata}
DEFAULTS: dict[str, Any] = {one.name: one.default for one in fields(Settings) if one.metadata}

Settings.__doc__ = (Settings.__doc__ or "").rstrip() + "".join(
    f"\n    {name} : default {DEFAULTS[name]!r}\n        {option.label}. {option.help}"
    for name, option in OPTIONS.items()
)


def parse_setting(name: str, typed: str | bool) -> Any:
    """Reads a setting from a field or an argument. An empty one leaves the choice to the data, where that can be."""
    if isinstance(typed, bool):
        return typed
    return None if DEFAULTS[name] is None and typed.strip().lower() in ("", "auto") else OPTIONS[name].parse(typed)
