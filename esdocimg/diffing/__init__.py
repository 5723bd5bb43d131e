"""Pair the pages of a copy with those of its original, and say what differs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
