"""Where a Kibana space is, and the search page that it links to."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from esdocimg.errors import UsageError

DEFAULT_SPACE = "default"

_PATH = re.compile(r"(?P<base>[^@]*?)(/s/(?P<space>[^/]+))?(/app/.*)?/*")
"""A base path, then the space and the app that an address copied from the browser has. An @ is the
end of a password that spilled out of its place."""


@dataclass(frozen=True)
class KibanaAddress:
    url: str
    """The space's root, free of secrets."""
    space: str
    user: str | None
    password: str | None = field(repr=False)


def parse_address(url: str, space: str | None = None) -> KibanaAddress:
    """Read Kibana's URL. `space` overrides one that the URL names."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not (path := _PATH.fullmatch(parts.path)):
        raise UsageError("Kibana's address must look like http://localhost:5601 or https://host/base-path.")
    space = space or path["space"] or DEFAULT_SPACE
    if not re.fullmatch(r"[a-z0-9_-]+", space):
        raise UsageError(f"{space!r} is not a Kibana space's identifier, which is the word after /s/ in its address.")
    root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path['base']}"
    return KibanaAddress(
        url=root if space == DEFAULT_SPACE else f"{root}/s/{space}",
        space=space,
        user=parts.username and unquote(parts.username),
        password=parts.password and unquote(parts.password),
    )


def parse_page_url(url: str) -> str:
    """The search page's root. A token or a login is refused, since every Kibana user would see it."""
    if not re.fullmatch(r"https?://[^\s/@?#{}]+(/[^\s@?#{}]*)?", url):
        raise UsageError("The search page's address must look like https://host:8000/, with no login or token in it.")
    return url.rstrip("/") + "/"
