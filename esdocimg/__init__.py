"""Find the stored page that a photo, scan or screenshot shows.

As in scikit-image, a package's public names are listed in the `__init__.pyi` beside it, and load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
