"""Which files of a zip or a folder are tables, which are pictures, and which are neither."""

import re
from collections.abc import Callable, Sequence

PICTURE_ENDING = r"\.(?:jpe?g|jpe|jfif|png|tiff?|webp|gif|bmp|heic|heif|avif)"
"""Formats that are not decoded count too, so that each such picture is listed as left out."""
_PICTURE = re.compile(rf".+{PICTURE_ENDING}", re.IGNORECASE | re.DOTALL)
_HIDDEN = re.compile(r"(^|[/\\])(\.(?!\.?[/\\])|~\$|(__MACOSX|__pycache__|@eaDir)([/\\]|$))")
_FEWEST_NOTES = 10
START_BYTES = 2**18
_ROWS = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{]|\{"[^\n]*\}\s*\n\{")')
_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|citation|changelog)\b.*|thumbs\.db|desktop\.ini"
    r"|.*\.(md|pdf|docx?|html?|names|info|py|ipynb|m|r|sh|ya?ml|svg|xmp|aae|mov|mp4|avi|cr[23]|nef|arw|dng)",
    re.IGNORECASE,
)


def is_picture(name: str) -> bool:
    return bool(_PICTURE.fullmatch(name))


def is_hidden(name: str) -> bool:
    """Says whether the file, or a folder that it is in, is hidden."""
    return bool(_HIDDEN.search(name))


def last_part(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def table_names(names: Sequence[str], start_of: Callable[[str], bytes] = lambda name: b"") -> list[str]:
    """Returns the names that may be tables. `start_of` gives a file's first bytes.

    Text, XML or JSON files that are named after pictures are notes on them, though a few may be tables with a plot
    each. JSON is mostly settings, so it counts only if it starts as a list of rows does.
    """
    pictures = {_stem(name) for name in names if is_picture(name)}
    others = [name for name in names if not is_picture(name) and not _NOT_DATA.fullmatch(last_part(name))]
    notes = {name for name in others if name.lower().endswith((".txt", ".xml", ".json")) and _stem(name) in pictures}
    others = [name for name in others if name not in notes or len(notes) < _FEWEST_NOTES]
    return [name for name in others if not name.lower().endswith(".json") or _ROWS.match(start_of(name))]


def _stem(name: str) -> str:
    return last_part(name).rpartition(".")[0]
