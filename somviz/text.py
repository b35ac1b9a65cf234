"""Small pieces of the messages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence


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
    """Shortens names to this length. Words that many share go first, while the rest still tell each name apart."""
    split = [re.findall(r"[\W_]*[^\W_]*", name)[:-1] for name in names]
    holders = defaultdict(set)
    for name, words in zip(names, split, strict=True):
        for word in words:
            holders[word].add(name)

    def shortened(name: str, words: list[str]) -> str:
        kept, text = set(words), name
        for word in sorted(dict.fromkeys(words), key=lambda word: -len(holders[word])):
            rest = sorted((holders[other] for other in kept - {word}), key=len)
            if len(text) > length and len(holders[word]) > 1 and rest and len(set.intersection(*rest)) == 1:
                kept.remove(word)
                text = re.sub(r"…[\W_]+", "…", "".join(each if each in kept else "…" for each in words))
        return text if len(text) <= length else f"{text[: length - 1 - length // 3]}…{text[-(length // 3) :]}"

    return list(map(shortened, names, split))


def natural_order(name: str) -> tuple[float, list[str | tuple[int, str]], str]:
    """Returns a sort key that puts numbers by their value, then words with `a2` before `a10`."""
    value = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else float("inf")
    parts = re.split(r"0*([0-9]+)", name.casefold())
    return value, [(len(part), part) if index % 2 else part for index, part in enumerate(parts)], name
