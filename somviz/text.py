"""Small pieces of the messages."""

import re
from collections.abc import Iterable, Sequence


def counted(count: int, thing: str) -> str:
    plural = thing + "es" if thing.endswith("s") else re.sub(r"(?<=[^aeiou])y$", "ie", thing) + "s"
    return f"{count:,} {thing if count == 1 else plural}"


def quoted(text: str) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f'"{shown}…"' if len(text) > 60 else f'"{shown}"'


def listed(texts: Sequence[str], most: int = 5) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def made_unique(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """The same names, with a number after each repeat."""
    taken = dict.fromkeys(reserved, 1)
    result = []
    for name in names:
        candidate = name
        while candidate in taken:
            taken[name] += 1
            candidate = f"{name} ({taken[name]})"
        taken[candidate] = 1
        result.append(candidate)
    return result
