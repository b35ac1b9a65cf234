"""What a callback can ask of the page, beyond its own outputs."""

import logging
import secrets
from urllib.parse import urlencode

from dash import set_props

from somviz.model import InputError

View = dict[str, str]
"""The address's query: the study, the page, and the page's controls."""


def address(study: str, page: str, **controls: object) -> str:
    return f"?{urlencode({'study': study, 'page': page, **controls})}"


def changed(view: View, **controls: object) -> str:
    """Returns the address of this view with some controls set anew."""
    return f"?{urlencode(view | controls)}"


def without(view: View, *keys: str) -> View:
    return {name: value for name, value in view.items() if name not in keys}


def number_in(view: View, key: str, default: int = 0) -> int:
    """Returns the whole number under a key of the address, or the default if anything else is there."""
    text = view.get(key, "")
    return int(text) if text.isdecimal() and len(text) < 12 else default


def go_to(href: str) -> None:
    """Has the page follow a link."""
    set_props("go", {"data": {"href": href, "nonce": secrets.token_hex(4)}})


def redraw() -> None:
    """Has the page draw its view again. What the user has typed or ticked stays."""
    set_props("stale", {"data": secrets.token_hex(4)})


def show_error(error: Exception) -> None:
    notice = {
        "id": secrets.token_hex(4),
        "action": "show",
        "message": explain(error),
        "color": "red",
        "autoClose": 12000,
        "closeButtonProps": {"aria-label": "Close"},
    }
    set_props("notices", {"sendNotifications": [notice]})


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("A callback failed", exc_info=error)
    cause = error.strerror if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
    return f"Something went wrong ({cause}). The server’s log has the details."
