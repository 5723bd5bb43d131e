"""Print that appears only on a screen, or only on paper, is no difference."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL, cell_max, groups, pixels_of


def printed_places(screen: Grey, paper: Grey, picture: Grey) -> Array:
    """Where a registered picture is more like the page as it prints than as it shows. Each place goes by itself."""
    chosen = np.zeros(screen.shape, bool)
    for (rows, columns), own in groups(cell_max(cv2.absdiff(screen, paper)) > 0, 0):
        place = np.s_[rows.start * CELL : rows.stop * CELL, columns.start * CELL : columns.stop * CELL]
        around = tuple(slice(max(each.start - CELL, 0), each.stop + CELL) for each in place)
        shown, printed, seen = (
            cv2.GaussianBlur(each[around], (0, 0), 1).astype(np.float32) for each in (screen, paper, picture)
        )
        step = (shown - printed).ravel()
        terms = np.column_stack([step, printed.ravel(), np.ones_like(step)])
        of_step, of_rest, ground = np.linalg.lstsq(terms, seen.ravel(), rcond=1e-4)[0]
        gain = of_rest if np.ptp(printed) > 60 else (of_rest * printed.mean() + ground) / max(printed.mean(), 60)
        if of_step < gain / 3:
            chosen[place] |= pixels_of(own, screen[place].shape)
    return chosen
