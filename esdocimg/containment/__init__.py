"""Find every page that holds a thing: a stamp, a logo, a figure, a blank form or a passage."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
