"""Small pieces of the messages."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq


def counted(count: int, thing: str) -> str:
    plural = thing + "es" if thing.endswith("s") else re.sub(r"(?<=[^aeiou])y$", "ie", thing) + "s"
    return f"{count:,} {thing if count == 1 else plural}"


def capitalised(text: str) -> str:
    """Raises the first letter, and leaves the others as they are."""
    return text[:1].upper() + text[1:]


def score_text(value: float, measure: str, digits: int = 1) -> str:
    """Writes a share as a percentage with so many decimals, and R² with one more. NaN is a dash."""
    form = f"z.{digits + 1}f" if measure == "r2" else f"z.{digits}%"
    return "–" if value != value else format(value, form).replace("-", "−")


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


def distinct_parts(names: Sequence[str], length: int) -> list[str]:
    """Shortens names to about this length, cutting first the words that each shares with the name most like it."""
    ranked = sorted(set(names))
    short = {}
    for before, name, after in zip(["", *ranked], ranked, [*ranked[1:], ""], strict=False):
        shared = max(sum(takewhile(bool, map(eq, name, other))) for other in (before, after))
        words = max(name.rfind(mark, 0, shared) + 1 for mark in " _-/.:")
        start = words if len(name) - words <= length or shared - words < length // 2 else shared - length // 3
        rest = name if len(name) <= length or start < 2 else "…" + name[start:]
        short[name] = rest if len(rest) <= length + 1 else rest[: length - 1] + "…"
    return [short[name] for name in names]


def natural_order(name: str) -> tuple[float, list[str | tuple[int, str]], str]:
    """Returns a sort key that puts numbers by their value, then words with `a2` before `a10`."""
    value = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else float("inf")
    parts = re.split(r"0*([0-9]+)", name.casefold())
    return value, [(len(part), part) if index % 2 else part for index, part in enumerate(parts)], name
