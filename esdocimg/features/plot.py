"""A picture of how a page becomes symbol strings."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Rgb
from esdocimg.features.lines import Lines, read_lines
from esdocimg.features.pictorial import profiles, shrunk, skew
from esdocimg.features.ridges import find_ridges
from esdocimg.features.sizes import resized
from esdocimg.features.strings import LINE_WIDTH, PICTORIAL_WIDTH, straightened
from esdocimg.features.symbols import context_codes, landmarks, low_pass

_SIDE = 1500
"""The long side of the page in the plot."""
_PANEL, _CAPTION, _GAP = 150, 34, 14
_SHOWN_LINES, _SHOWN_SAMPLES = 3, 640
"""How much is drawn large: the first samples of the longest lines."""
_TRACE, _RAW, _CURVE, _TEXT = (0, 160, 110), (190, 190, 190), (40, 40, 40), (70, 70, 70)
_HILL, _VALLEY = (213, 94, 0), (0, 114, 178)


def plot_strings(picture: Rgb) -> Rgb:
    """The page with its traced lines and their landmarks, and beside it the profiles with their symbols."""
    grey = straightened(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
    ridges = find_ridges(grey)
    lines = read_lines(grey, ridges)
    scale = _SIDE / max(grey.shape)
    page = resized(grey, grey.shape[1] * scale, grey.shape[0] * scale)
    page = cv2.cvtColor(cv2.convertScaleAbs(page, alpha=0.6, beta=102), cv2.COLOR_GRAY2RGB)
    points = (lines.points + 0.5) * scale - 0.5
    for line in np.split(points, lines.starts[1:]):
        _curve(page, line, _TRACE)
    marks = landmarks(low_pass(lines.profile, LINE_WIDTH))
    _dots(page, points[marks.places], marks.hills, 1.8)

    rows, columns = profiles(shrunk(grey), skew(ridges))
    panels = [
        _panel("Ink by row, top to bottom. Hills are orange, valleys blue.", rows, PICTORIAL_WIDTH),
        _panel("Ink by column, left to right", columns, PICTORIAL_WIDTH),
    ]
    for number, samples in _longest(lines):
        cv2.putText(page, str(number), (points[samples.start] - (30, 0)).astype(int).tolist(), 0, 0.7, _HILL, 2)
        panels += [_panel(f"Line {number}", lines.profile[samples], LINE_WIDTH), _letters(grey, lines, samples)]
    beside = np.vstack(panels)
    height = max(len(page), len(beside))
    return np.hstack(
        [np.pad(p, ((0, height - len(p)), (0, _GAP), (0, 0)), constant_values=255) for p in (page, beside)]
    )


def _longest(lines: Lines) -> list[tuple[int, slice]]:
    lengths = np.diff(lines.starts, append=len(lines.profile))
    chosen = np.sort(np.argsort(-lengths, kind="stable")[:_SHOWN_LINES])
    spans = zip(lines.starts[chosen].tolist(), lengths[chosen].clip(max=_SHOWN_SAMPLES).tolist(), strict=True)
    return [(number, slice(start, start + length)) for number, (start, length) in enumerate(spans, 1)]


def _letters(grey: Array, lines: Lines, samples: slice) -> Rgb:
    """A stretch of a line, levelled, at the scale of its panel."""
    path = lines.points[samples]
    along = (path[-1] - path[0]) / np.hypot(*(path[-1] - path[0]))
    size = lines.sizes[np.searchsorted(lines.starts, samples.start)]
    grid = path + np.linspace(-3, 3, 64)[:, None, None] * size * np.array([-along[1], along[0]])
    x0, y0 = grid.min(axis=(0, 1)).clip(0, np.array(grey.shape[::-1]) - 1).astype(int)
    x1, y1 = grid.max(axis=(0, 1)).clip(0).astype(int) + 2
    local = (grid - (x0, y0)).astype(np.float32)
    strip = cv2.remap(grey[y0:y1, x0:x1], local[..., 0], local[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return cv2.cvtColor(cv2.resize(strip, (_SIDE, len(strip))), cv2.COLOR_GRAY2RGB)


def _panel(caption: str, profile: Array, width: float) -> Rgb:
    """A profile before and after the low-pass filter, with its landmarks and their symbols."""
    panel = np.full((_CAPTION + _PANEL + 2 * _CAPTION, _SIDE, 3), 255, np.uint8)
    cv2.putText(panel, caption, (0, _CAPTION - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.7, _TEXT, 1, cv2.LINE_AA)
    smooth = low_pass(profile, width)
    x = (np.arange(len(profile)) + 0.5) * _SIDE / len(profile)
    raw_y, y = _CAPTION + _GAP + _PANEL * (profile.max() - np.array([profile, smooth])) / (np.ptp(profile) or 1)
    _curve(panel, np.column_stack([x, raw_y]), _RAW)
    _curve(panel, np.column_stack([x, y]), _CURVE)
    marks = landmarks(smooth)
    _dots(panel, np.column_stack([x, y])[marks.places], marks.hills, 3.5)
    for place, hill, code in zip(marks.places, marks.hills, context_codes(marks), strict=False):
        at = (int(x[place]) - 5, len(panel) - (26 if hill else 8))
        cv2.putText(panel, chr(code), at, cv2.FONT_HERSHEY_SIMPLEX, 0.55, _HILL if hill else _VALLEY, 1, cv2.LINE_AA)
    return panel


def _curve(canvas: Rgb, points: Array, color: tuple[int, int, int]) -> None:
    if len(points):
        cv2.polylines(canvas, [(points * 16).astype(np.int32)], False, color, 1, cv2.LINE_AA, 4)


def _dots(canvas: Rgb, points: Array, hills: Array, radius: float) -> None:
    for point, hill in zip((points * 16).astype(int).tolist(), hills, strict=True):
        cv2.circle(canvas, point, round(radius * 16), _HILL if hill else _VALLEY, -1, cv2.LINE_AA, 4)
