"""Which picture a name in a table means."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple, Self
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from somviz.readers.formats.members import PICTURE_ENDING
from somviz.readers.vocabulary import split_of

Path = tuple[str, ...]
_ENDING = re.compile(f"{PICTURE_ENDING}$", re.IGNORECASE)


def parts_of(name: str) -> Path:
    return tuple(part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name)) if part not in ("", "."))


def shared_depth(paths: Iterable[Path]) -> int:
    """The number of folders that all start with."""
    levels = zip(*{path[:-1] for path in paths if path}, strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def bare_name(path: Path) -> str:
    """Without its folders, its ending, its capitals, its leading zeros and the escapes of an address."""
    return re.sub(r"^0+(?=\d+$)", "", _ENDING.sub("", unquote(path[-1])).casefold()) if path else ""


def match(pictures: Sequence[Path], names: Sequence[str]) -> NDArray[np.int64]:
    """The place of the picture that each name means, or −1 where that is in any doubt."""
    distinct = list(dict.fromkeys(names))
    given = [parts_of(name) for name in distinct]
    contradict = lru_cache(maxsize=4096)(partial(_contradict, _Folders.of(pictures), _Folders.of(given)))
    found: dict[int, int] = {}
    for own_key, given_key in _spellings(pictures, given):
        own, taken = _unambiguous(pictures, own_key), set(found.values())
        for key, name in _unambiguous(given, given_key).items():
            free = key in own and own[key] not in taken and name not in found
            if free and not contradict(pictures[own[key]][:-1], given[name][:-1]):
                found[name] = own[key]
        if len(found) == min(len(given), len(pictures)):
            break
    places = {distinct[name]: place for name, place in found.items()}
    return np.array([places.get(name, -1) for name in names], np.int64)


_Key = Callable[[Path], Path]


def _spellings(pictures: Sequence[Path], given: Sequence[Path]) -> Iterator[tuple[_Key, _Key]]:
    """How to spell the pictures and the names for each try, the fullest first."""
    shared, depth = shared_depth(pictures), min(max(map(len, paths)) for paths in (pictures, given))
    for loose in (False, True):
        yield partial(_end, start=shared, loose=loose), partial(_end, start=0, loose=loose)
        for length in range(depth, 0, -1):
            key = partial(_end, start=-length, loose=loose)
            yield key, key


def _end(path: Path, start: int, loose: bool) -> Path:
    return (*(unquote(name).casefold() for name in path[start:-1]), bare_name(path)) if loose else path[start:]


def _unambiguous(paths: Sequence[Path], key: _Key) -> dict[Path, int]:
    places: dict[Path, int] = {}
    for place, name in enumerate(map(key, paths)):
        places[name] = -1 if name in places else place
    return {name: place for name, place in places.items() if place >= 0}


class _Folders(NamedTuple):
    shared: int
    telling: set[str]
    """The names of the folders that not all paths have."""

    @classmethod
    def of(cls, paths: Sequence[Path]) -> Self:
        shared = shared_depth(paths)
        return cls(shared, {name.casefold() for folder in {path[shared:-1] for path in paths} for name in folder})


def _contradict(own: _Folders, given: _Folders, a: Path, b: Path) -> bool:
    """Whether the folders show that two files of one name differ, as `cat` and `dog` or `train` and `test` do.

    A folder that all the paths on one side share may just have been moved or renamed.
    """
    splits = {next(filter(None, map(split_of, reversed(folders))), None) for folders in (a, b)}
    if len(splits - {None}) > 1:
        return True
    for up, (mine, theirs) in enumerate(zip(map(str.casefold, a[::-1]), map(str.casefold, b[::-1]), strict=False), 1):
        if mine != theirs:
            both_vary = len(a) - up >= own.shared and len(b) - up >= given.shared
            return both_vary or mine in given.telling or theirs in own.telling
    return False
