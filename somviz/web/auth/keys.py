"""A key is sent in a link. A browser keeps a token made from it, and the server only the token's digest.

Each is a hash of the one before, so a copy of the data folder opens nothing. Keys are random and long, so a
quick hash is enough.
"""

import hashlib
import secrets


def new_key() -> str:
    return secrets.token_urlsafe(24)


def token_of(key: str) -> str:
    return _hash(f"pass {key}")


def digest_of(token: str) -> str:
    return _hash(f"digest {token}")


def link_to(root: str, key: str) -> str:
    """Returns the link that holds a key. Browsers do not send what follows `#`, so no log or proxy sees it."""
    return f"{root}open#{key}"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
