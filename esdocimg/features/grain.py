"""Telling grain and noise from print."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Grey

MOST_SKEW = 0.2
MOST_KURTOSIS = 3.6
MOST_LEAN = 0.15


def is_grain(image: Grey) -> bool:
    """Whether an image's detail is Gaussian and has no direction. Print is lopsided, sparse or in lines."""
    smooth = cv2.pyrDown(image.astype(np.float32))
    detail = (smooth - cv2.blur(smooth, (5, 5)))[2:-2, 2:-2]
    if min(detail.shape) < 4:
        return False
    squares = detail * detail
    power = float(squares.mean()) + 1e-6
    if abs((squares * detail).mean()) > MOST_SKEW * power**1.5 or (squares * squares).mean() > MOST_KURTOSIS * power**2:
        return False
    across, down = ((np.diff(detail, axis=axis) ** 2).mean() for axis in (1, 0))
    slant = (detail[1:, 1:] * detail[:-1, :-1]).mean() - (detail[1:, :-1] * detail[:-1, 1:]).mean()
    return bool(abs(across - down) < MOST_LEAN * (across + down) and abs(slant) < MOST_LEAN * power)
