"""Describe a page or a picture: keypoints, symbol strings, colours and a preview."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
