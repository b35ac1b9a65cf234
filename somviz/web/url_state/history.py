"""The views that a browser tab last had of a study's pages, so that its tabs lead back to them."""

from somviz.web.navigation import View
from somviz.web.url_state.selection import selection_in, without_selection

Visited = dict[str, View]
"""By page, for one study."""

_SHARED = ("side", "descriptor")
"""Choices that follow the user from page to page, as the selection does."""


def remembering(visited: Visited, view: View) -> Visited:
    """Adds a view, and forgets those of another study."""
    shared = {name: view[name] for name in _SHARED if name in view}
    kept = {page: earlier | shared for page, earlier in visited.items() if earlier.get("study") == view["study"]}
    return kept | {view.get("page", ""): without_selection(view)}


def view_of(visited: Visited, view: View, page: str) -> View:
    """Returns the view that a page's tab opens from this one."""
    shared = {name: view[name] for name in _SHARED if name in view}
    return {"study": view["study"], "page": page} | visited.get(page, {}) | shared | selection_in(view)
