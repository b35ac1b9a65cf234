"""A key is sent in a link. A browser keeps its pass, and the server keeps only the pass's digest.

Each is a hash of the one before, so a copy of the data folder opens nothing. Keys are random and long, so a
quick hash is enough.
"""

import hashlib
import secrets


def new_key() -> str:
    return secrets.token_urlsafe(24)


def pass_of(key: str) -> str:
    return _hash(f"pass {key}")


def digest_of(browser_pass: str) -> str:
    return _hash(f"digest {browser_pass}")


def link_to(root: str, key: str) -> str:
    """Browsers do not send what follows `#`, so no log, proxy or link preview on the way sees the key."""
    return f"{root}open#{key}"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
