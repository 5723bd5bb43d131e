"""The store in a folder: SQLite holds the pages, and tantivy holds the terms that lead to them."""

from esdocimg.stores.embedded.store import EmbeddedStore

__all__ = ["EmbeddedStore"]
