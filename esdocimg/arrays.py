"""Array types, and the one coordinate convention.

Images are indexed [y, x]. Points are (x, y) in pixels, with the centre of the top left pixel at (0, 0) and y down,
as in OpenCV. Public records give points as fractions of the page, with (0, 0) and (1, 1) at its outer corners.
A homography or a warp maps the picture to the page unless its name says otherwise.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Rgb: TypeAlias = NDArray[Any]  # uint8, height x width x 3
Grey: TypeAlias = NDArray[Any]  # uint8, height x width

# glibc hands freed blocks back to the system, to fault each page in again, unless it has once seen a larger one freed.
# Freeing this one, which is never touched, saves a quarter of the time to find a page.
np.empty(31 << 20, np.uint8)
