"""Says whose fault a failed reading is: the file's, the computer's or ours."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from somviz.model import InputError
from somviz.text import quoted

_CANNOT_OPEN = (FileNotFoundError, PermissionError, IsADirectoryError)


@contextmanager
def parsing() -> Iterator[None]:
    """Reports any failure inside as damage to the file. Wrap only the calls to a format's library in it."""
    try:
        yield
    except (InputError, MemoryError, *_CANNOT_OPEN):
        raise
    except Exception as error:  # each library fails in its own way
        raise damaged(str(error)) from error


def damaged(cause: str) -> InputError:
    """Returns the error for a file that breaks its format's rules."""
    return InputError(
        f"It is damaged, or not in the format that its name says: {quoted(cause)}. Save or copy it again."
    )


def explain(error: Exception) -> str:
    """Returns the cause of a failed reading, for the user. An error that nothing foresaw is logged as our fault."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "It does not fit in this computer's memory. Keep fewer objects or columns."
    if isinstance(error, _CANNOT_OPEN):
        return f"It cannot be opened: {error.strerror}. Check the name and the permissions."
    if isinstance(error, OSError) and error.errno:
        return f"This computer could not read or unpack it: {error.strerror}."
    logging.getLogger(__name__).error("Reading a file failed", exc_info=error)
    return (
        f"Reading it failed through a fault in somviz, not in the file ({type(error).__name__}). "
        "Please report it, with the details from the log. The same data in another format may be read."
    )
