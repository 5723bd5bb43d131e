"""Changes to a page's print. They copy whole pixels within the page, so only the comparison can give them away."""

import cv2
import numpy as np
import pypdfium2

from esdocimg.arrays import Array, Grey
from simulation.captures import Rng


def glyphs_of(sheet: pypdfium2.PdfPage) -> Array:
    """A row for each glyph: its code, and its left, top, right and bottom in points from the top left."""
    text, height = sheet.get_textpage(), sheet.get_height()
    upright = not sheet.get_rotation() and sheet.get_cropbox()[:2] == (0, 0)
    found = []
    for index in range(text.count_chars() if upright else 0):
        left, bottom, right, top = text.get_charbox(index)
        if right - left > 0.5 and top - bottom > 0.5 and (code := pypdfium2.raw.FPDFText_GetUnicode(text, index)) > 32:
            found.append((code, left, height - top, right, height - bottom))
    return np.array(found).reshape(-1, 5)


def in_pixels(glyphs: Array, corner: Array, scale: float, page: Grey) -> Array:
    """The glyphs that lie within a rendering of part of the page, with boxes in its pixels."""
    boxes = ((glyphs[:, 1:] - np.tile(corner, 2)) * scale + (-0.4, -0.7, 1.4, 1.7)).astype(int)
    inside = (boxes[:, :2] > 2).all(axis=1) & (boxes[:, 2:] + 3 < page.shape[::-1]).all(axis=1)
    return np.column_stack([glyphs[:, 0].astype(int), boxes])[inside]


def edited(page: Grey, glyphs: Array, count: int, rng: Rng) -> Grey:
    """With glyphs swapped, digits most often; words and numbers replaced or erased; and decimal points put in."""
    result = page.copy()
    if not len(glyphs):
        return result
    chances = np.where(_digits(glyphs), 5.0, 1.0)
    for index in rng.choice(len(glyphs), min(count, len(glyphs)), replace=False, p=chances / chances.sum()):
        edit = (_swap, _reword, _replace, _erase, _point)[rng.choice(5, p=(0.58, 0.18, 0.1, 0.09, 0.05))]
        edit(result, page, glyphs, int(index), rng)
    return result


def erased(page: Grey, glyphs: Array, count: int, rng: Rng) -> Grey:
    result = page.copy()
    for index in rng.permutation(len(glyphs))[:count]:
        _erase(result, page, glyphs, int(index), rng)
    return result


def _ground(page: Grey, box: Array) -> int:
    left, top, right, bottom = box
    return int(np.median(page[[top - 1, top - 2, bottom, bottom + 1], left:right]))


def _run(glyphs: Array, index: int, length: int) -> Array:
    """The box around a glyph and those that follow it on its line."""
    run = glyphs[index : index + length, 1:]
    run = run[np.cumprod((run[:, 1] < run[0, 3]) & (run[:, 3] > run[0, 1] - 9) & (run[:, 0] >= run[0, 0])) > 0]
    return np.r_[run[:, :2].min(axis=0), run[:, 2:].max(axis=0)]


def _alike(page: Grey, glyphs: Array, index: int, slack: float, tries: int, rng: Rng) -> Array | None:
    """The box of the most similar of some other glyphs of about this size, tone and ground. Digits prefer digits."""
    sizes, own = glyphs[:, 3:] - glyphs[:, 1:3], glyphs[index, 1:]
    alike = (np.abs(sizes - sizes[index]) <= 1 + np.array([slack, 0.06]) * sizes[index]).all(axis=1)
    others = rng.permutation(np.flatnonzero(alike & (glyphs[:, 0] != glyphs[index, 0])))
    others = others[np.argsort(_digits(glyphs)[others] != _digits(glyphs)[index], kind="stable")]
    ours, ground, found = page[own[1] : own[3], own[0] : own[2]], _ground(page, own), []
    for box in glyphs[others[: 4 + tries], 1:]:
        theirs = page[box[1] : box[3], box[0] : box[2]]
        if abs(ground - _ground(page, box)) < 4 and abs(int(np.ptp(ours)) - int(np.ptp(theirs))) < 0.3 * np.ptp(ours):
            found.append((cv2.norm(ours, cv2.resize(theirs, ours.shape[::-1])), box))
    return min(found[:tries], key=lambda each: each[0])[1] if found else None


def _digits(glyphs: Array) -> Array:
    return (glyphs[:, 0] >= ord("0")) & (glyphs[:, 0] <= ord("9"))


def _swap(result: Grey, page: Grey, glyphs: Array, index: int, rng: Rng) -> None:
    if (donor := _alike(page, glyphs, index, rng.choice([0.15, 0.15, 0.6]), rng.choice([1, 4, 8]), rng)) is None:
        return
    left, top, right, bottom = box = glyphs[index, 1:]
    piece = page[donor[1] : donor[3], donor[0] : donor[2]]
    x, y = max((left + right - piece.shape[1]) // 2, 0), max(bottom - len(piece), 0)
    result[top:bottom, left:right] = _ground(page, box)
    target = result[y : y + len(piece), x : x + piece.shape[1]]
    target[:] = piece[: len(target), : target.shape[1]]


def _reword(result: Grey, page: Grey, glyphs: Array, index: int, rng: Rng) -> None:
    for each in range(index, min(index + rng.integers(2, 8), len(glyphs))):
        _swap(result, page, glyphs, each, rng)


def _replace(result: Grey, page: Grey, glyphs: Array, index: int, rng: Rng) -> None:
    if (donor := _alike(page, glyphs, index, 1, 1, rng)) is not None:
        left, top, right, bottom = _run(glyphs, index, rng.integers(2, 16))
        y = max(top + donor[3] - glyphs[index, 4], 0)
        piece = page[y : y + bottom - top, donor[0] : donor[0] + right - left]
        result[top:bottom, left:right] = _ground(page, glyphs[index, 1:])
        result[top : top + len(piece), left : left + piece.shape[1]] = piece


def _erase(result: Grey, page: Grey, glyphs: Array, index: int, rng: Rng) -> None:
    left, top, right, bottom = box = _run(glyphs, index, rng.choice([1, 1, 2, 4, 9, 30]))
    result[top:bottom, left:right] = _ground(page, box)


def _point(result: Grey, page: Grey, glyphs: Array, index: int, rng: Rng) -> None:
    code, left, top, right, bottom = glyphs[index].tolist()
    if chr(code).isdigit():
        face = page[top:bottom, left:right]
        ink = face.min() if _ground(page, glyphs[index, 1:]) > face.mean() else face.max()
        radius = (bottom - top) * rng.uniform(0.08, 0.12)
        centre = round(8 * (right - 0.5 + radius * rng.uniform(0, 0.8))), round(8 * (bottom - 1.7 - radius))
        cv2.circle(result, centre, round(8 * radius), int(ink), -1, cv2.LINE_AA, shift=3)


def drawn_on(page: Grey, unit: float, rng: Rng) -> Grey:
    """With a frame, a dashed frame or a solid bar, as a program would draw it."""
    result, (x, y) = page.copy(), (rng.random(2) * page.shape[::-1]).astype(int).tolist()
    (width, height), kind = (unit * rng.uniform((25, 14), (250, 90))).astype(int).tolist(), rng.integers(3)
    tone = rng.uniform(0, 130) if page[y, x] > 128 else rng.uniform(170, 255)
    shape = np.zeros_like(page)
    cv2.rectangle(shape, (x, y), (x + width, y + height), 1, -1 if kind == 0 else round(unit * rng.uniform(1.4, 4)))
    if kind == 2:
        shape[np.indices(page.shape).sum(axis=0) // int(unit * rng.uniform(4, 12)) % 2 == 0] = 0
    result[shape > 0] = tone
    return result


def change(before: Grey, after: Grey, unit: float) -> Grey:
    """How much each pixel has changed, with 255 for the whole contrast of the print around it."""
    difference = cv2.absdiff(*(cv2.GaussianBlur(each, (0, 0), 0.6 * unit) for each in (before, after)))
    contrast = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, np.ones((round(9 * unit),) * 2, np.uint8))
    return cv2.divide(difference, np.maximum(contrast, 30), scale=255)
