"""Which files of a zip or a folder are tables, which are pictures, and which are neither."""

import re
from collections.abc import Sequence

PICTURE_ENDING = r"\.(?:jpe?g|jpe|jfif|png|tiff?|webp|gif|bmp|heic|heif|avif)"
"""Formats that are not decoded count too, so that each such picture is listed as left out."""
_PICTURE = re.compile(rf".+{PICTURE_ENDING}", re.IGNORECASE | re.DOTALL)
_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|citation|changelog)\b.*|thumbs\.db|desktop\.ini"
    r"|.*\.(md|pdf|docx?|html?|names|info|py|ipynb|m|r|sh|ya?ml|json|svg|xmp|aae|mov|mp4|avi|cr[23]|nef|arw|dng)",
    re.IGNORECASE,
)


def is_picture(name: str) -> bool:
    return bool(_PICTURE.fullmatch(name))


def is_hidden(name: str) -> bool:
    return "__MACOSX" in name or last_part(name).startswith((".", "~$"))


def last_part(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def table_names(names: Sequence[str]) -> list[str]:
    """A text or XML file that is named after a picture is a note on that picture."""
    pictures = {_stem(name) for name in names if is_picture(name)}
    others = [name for name in names if not is_picture(name) and not _NOT_DATA.fullmatch(last_part(name))]
    notes = {name for name in others if name.lower().endswith((".txt", ".xml")) and _stem(name) in pictures}
    return [name for name in others if name not in notes or 2 * len(notes) < len(pictures) or len(notes) == 1]


def _stem(name: str) -> str:
    return last_part(name).rpartition(".")[0]
