"""Where new type is added to a page and does not change it: in its empty form fields, and along its edge."""

from __future__ import annotations

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL, cells_in, groups, grown
from esdocimg.structure import A4_MILLIMETRES, Structure

MARGIN, LINE = 12.0, 6.5
"""In millimetres: how near the sheet's edge a fax, a Bates number or a signing service puts its line, and how tall."""
MOSTLY = 0.8


def allowed_type(typed: Array, glyphs: Array, structure: Structure, shape: tuple[int, ...]) -> Array:
    """Those of the `typed` cells that lie in an empty field, or in one line in the margin and apart from any print."""
    allowed, cell = np.zeros_like(typed), CELL * structure.millimetres / max(shape)
    if not typed.any():
        return allowed
    fields, near_print = (
        grown(cells_in((each.box for each in structure.fields if each.empty), shape)),
        grown(glyphs, 0, 1),
    )
    for (rows, columns), own in groups(typed):
        box = np.array([columns.start, rows.start, columns.stop, rows.stop]) * cell
        apart = not near_print[rows, columns][own].any()
        if fields[rows, columns][own].mean() > MOSTLY or (
            apart and in_margin(box, np.array(shape[1::-1]) * cell / CELL, cell)
        ):
            allowed[rows, columns] |= own
    return allowed


def in_margin(box: Array, size: Array, slack: float) -> bool:
    """Whether a box is one line that runs along an edge of a sheet of this size, all in millimetres."""
    extent, depth = box[2:] - box[:2], np.minimum(box[2:], size - box[:2])
    return any(
        depth[axis] <= MARGIN + slack and extent[axis] <= LINE + slack and (axis or extent[1] > extent[0])
        for axis in (0, 1)
    )


def without_margin(sheet: Grey) -> Grey:
    """A sheet of about A4 with bare paper in the place of its margin, where a fax or a Bates number puts a line."""
    depth, inner = round(MARGIN / A4_MILLIMETRES * max(sheet.shape)), np.full_like(sheet, np.median(sheet[::8, ::8]))
    inner[depth:-depth, depth:-depth] = sheet[depth:-depth, depth:-depth]
    return inner if min(sheet.shape) > 8 * depth else sheet
