"""The search page and its HTTP API."""

from esdocimg.web.server import serve

__all__ = ["serve"]
