"""Changes to a page's print. They copy whole pixels within the page, so only the comparison can give them away."""

import cv2
import numpy as np
import pypdfium2

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import resized
from esdocimg.registration.pair import Pair
from simulation.captures import Rng
from simulation.marks import photograph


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
        edit = (_swap, _reword, _replace, _erase, _point)[rng.choice(5, p=(0.68, 0.12, 0.08, 0.08, 0.04))]
        edit(result, page, glyphs, int(index), rng)
    return result


def erased(page: Grey, glyphs: Array, count: int, rng: Rng) -> Grey:
    result = page.copy()
    for index in rng.permutation(len(glyphs))[:count]:
        _erase(result, page, glyphs, int(index), rng)
    return result


def words(glyphs: Array, count: int, rng: Rng) -> list[Array]:
    """The boxes of some glyphs, words and phrases."""
    starts = rng.permutation(len(glyphs))[:count]
    return [_run(glyphs, int(index), rng.choice([1, 3, 4, 5, 7, 10, 25])) for index in starts]


def type_of(page: Grey, box: Array) -> Grey:
    """The ink of the print in a box, from 0 to 255."""
    face = cv2.absdiff(page[box[1] : box[3], box[0] : box[2]], (_ground(page, box),))
    return cv2.convertScaleAbs(face, alpha=255 / max(int(face.max()), 60))


def typed(page: Grey, glyphs: Array, lines: list[Grey], rng: Rng) -> Grey:
    """With these lines of type added where the paper is bare: anywhere, or right before or after a word."""
    result = page.copy()
    for line in lines:
        if len(glyphs) and rng.random() < 0.4:
            own = glyphs[rng.integers(len(glyphs)), 1:]
            line, tall = type_of(page, own), own[3] - own[1]
            if rng.random() < 0.25:  # A minus sign.
                line = np.zeros((tall, tall // 2 + 2), np.uint8)
                line[tall // 2 : tall // 2 + max(tall // 8, 1), 1:-1] = 255
            near = glyphs[rng.integers(len(glyphs), size=30), 1:]
            places = [(rng.choice([box[0] - line.shape[1], box[2]]), box[3] - len(line)) for box in near]
        else:
            zoom = np.exp(rng.normal(0, 0.2)) if rng.random() < 0.85 else rng.uniform(1.5, 2.5)
            line = resized(line, line.shape[1] * zoom, len(line) * zoom)
            places = (rng.random((8, 2)) * page.shape[::-1]).astype(int).tolist()
        for x, y in places:
            paper = result[max(y, 0) : max(y + len(line), 0), max(x, 0) : max(x + line.shape[1], 0)]
            if paper.shape == line.shape and np.ptp(paper) < 12:
                ink = (rng.choice([0, 0, rng.uniform(0, 0.65)]) * paper[0, 0]) if paper[0, 0] > 110 else 255
                paper[:] = paper + (ink - paper.astype(np.float32)) * (line / np.float32(255))
                break
    return result


def blacked_out(page: Grey, boxes: list[Array], unit: float, rng: Rng) -> Grey:
    """With a bar over each box, as a redaction or correction tape leaves."""
    result, tone = page.copy(), rng.choice([rng.uniform(0, 50), rng.uniform(235, 255)], p=(0.75, 0.25))
    for box in boxes:
        left, top, right, bottom = (box + unit * rng.uniform(0, 5, 4) * (-1, -1, 1, 1)).clip(0).astype(int)
        result[top : bottom + (bottom - top) * rng.choice([0, 0, 0, 3]), left:right] = tone
    return result


def figures(shape: tuple[int, ...], rng: Rng) -> tuple[Array, Array]:
    """A photograph or a bar chart for each of two pages, often the same. It is -1 where the page shows."""
    first, second = np.full((2, *shape), -1, np.int16)
    (x, y), (width, height) = (rng.uniform(*ends, 2) * shape[::-1] for ends in ((0, 0.6), (0.12, 0.4)))
    window = np.s_[int(y) : int(y + height), int(x) : int(x + width)]
    if rng.random() < 0.5:
        first[window] = photograph(first[window].shape, rng)
        second[window] = first[window] if rng.random() < 0.5 else photograph(first[window].shape, rng)
        return first, second
    first[window] = second[window] = 255
    for rows in np.array_split(np.arange(int(y), int(y + height)), rng.integers(2, 6)):
        lengths, tone = rng.uniform(0.2, 1, 2) * width, rng.uniform(20, 200)
        for side, length in zip((first, second), lengths if rng.random() < 0.4 else lengths[[0, 0]], strict=True):
            side[rows[: 2 * len(rows) // 3], int(x) : int(x + length)] = tone
    return first, second


def _ground(page: Grey, box: Array) -> int:
    left, top, right, bottom = box
    around = sorted(page[top - 2 : top, left:right].tobytes() + page[bottom : bottom + 2, left:right].tobytes())
    return around[len(around) // 2]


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
    digits = _digits(glyphs)
    others = others[np.argsort(digits[others] != digits[index], kind="stable")]
    ours, ground, found = page[own[1] : own[3], own[0] : own[2]], _ground(page, own), []
    contrast = _contrast(ours)
    for box in glyphs[others[: 4 + tries], 1:].tolist():
        theirs = page[box[1] : box[3], box[0] : box[2]]
        if abs(ground - _ground(page, box)) < 4 and abs(contrast - _contrast(theirs)) < 0.3 * contrast:
            found.append((cv2.norm(ours, cv2.resize(theirs, ours.shape[::-1])), box))
    return np.array(min(found[:tries])[1]) if found else None


def _contrast(face: Grey) -> float:
    darkest, lightest, _, _ = cv2.minMaxLoc(face)
    return lightest - darkest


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


def transplant(pair: Pair, glyphs: Array, count: int, rng: Rng) -> tuple[Grey, Grey]:
    """Swap glyphs in a registered photograph: some in the page too, so that no seam gives a change away.

    Gives the page as it was given, with those swaps, and the page that the photograph now shows.
    """
    page, shown, picture = pair.page.copy(), pair.page.copy(), pair.picture.copy()
    paper = cv2.blur(picture, (13, 13)) / (cv2.blur(page, (13, 13)) + np.float32(40)) + 0.01
    for index in rng.permutation(len(glyphs))[:count]:
        if (donor := _alike(pair.page, glyphs, int(index), 0.15, 4, rng)) is None:
            continue
        own = glyphs[index, 1:]
        target = np.s_[own[1] - 1 : own[3] + 1, own[0] : own[2]]
        source = np.s_[donor[3] - own[3] + own[1] - 1 : donor[3] + 1, donor[0] : donor[0] + own[2] - own[0]]
        if page[source].shape == page[target].shape and all(
            cv2.matchTemplate(pair.page[each], picture[each], cv2.TM_CCOEFF_NORMED) > 0.6 for each in (target, source)
        ):
            pair.picture[target] = (picture[source] * paper[target] / paper[source]).clip(0, 255)
            for side in (shown, page)[: rng.integers(1, 3)]:
                side[target] = pair.page[source]
    return page, shown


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
