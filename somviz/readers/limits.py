"""The largest input that is read. Anything larger is refused before it fills the memory or the disk."""

from somviz.model import InputError

UPLOAD_BYTES = 4 * 10**9
UNPACKED_BYTES = 8 * 10**9
SWELLING = 500
"""How many times its own size a packed file may unpack to, once past `SWELLING_FREE_BYTES`."""
SWELLING_FREE_BYTES = 200 * 10**6
TABLES = 1_000
ARRAYS = 200_000
"""In a file that has one for each object."""
NESTING = 3
ROWS = 50_000_000
COLUMNS = 200_000
CELLS = 1_100_000_000
"""Values in all the tables of a collection, without the zeros of sparse ones."""
WORKBOOK_CELLS = 50_000_000
JSON_BYTES = 10**9
"""Of a JSON file that is one value, and so is held whole."""
JSON_FIELDS = 100_000_000
LINE_LENGTH = 20_000_000
CLASSES = 50_000
PICTURES = 2_000_000
PICTURE_BYTES = 10**9


def check_file_size(name: str, size: int) -> None:
    if size > UPLOAD_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {_bytes(UPLOAD_BYTES)} a file. "
            "Keep fewer objects, or save it as .npy or Parquet, which take less room than text."
        )


def check_unpacked_size(size: int, packed: int) -> None:
    allowed = min(UNPACKED_BYTES, max(SWELLING_FREE_BYTES, SWELLING * packed))
    if size > allowed:
        raise InputError(
            f"It unpacks to more than {_bytes(allowed)}, the limit for a packed file of its size. "
            "Unpack it yourself, and give only the files that you need."
        )


def check_count(count: int, limit: int, things: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"It has more than the limit of {limit:,} {things}. {remedy}")


def check_shape(rows: int, columns: int, stored: int | None = None) -> None:
    """Refuses a table that is too long, wide or large. `stored` counts the values of a sparse one."""
    check_count(rows, ROWS, "rows", "Keep a sample of the objects.")
    check_count(columns, COLUMNS, "columns", "Keep fewer columns.")
    check_cells(rows * columns if stored is None else stored)


def check_cells(cells: int) -> None:
    check_count(cells, CELLS, "values for a collection", "Keep fewer objects or columns.")


def check_tables(count: int) -> None:
    check_count(count, TABLES, "tables in a file", "Keep only the descriptors and the labels in it.")


def check_pictures(count: int) -> None:
    if count > PICTURES:
        raise InputError(f"There are more than the limit of {PICTURES:,} pictures. Keep a sample of them.")


def _bytes(size: int) -> str:
    return f"{size / 10**9:.3g} GB" if size >= 10**9 else f"{size / 10**6:.3g} MB"
