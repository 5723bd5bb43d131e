"""Changes to a page's print, and marks on it that are not changes."""

import cv2
import numpy as np
import pypdfium2

from esdocimg.arrays import Array, Grey
from training.captures import Rng, pen_marks, waves

SWAPPED, ERASED = 1, 2
EDITS = 32
FAINT = 10
"""Added to the kind where an edit changed the page too little to see."""
STAMPS = ["PAID", "RECEIVED", "COPY", "12 MAR 2024", "APPROVED", "No. 4471", "ENTERED"]


def edited(page: Grey, letters: Array, rng: Rng) -> tuple[Grey, Array]:
    """The page with letters swapped and words erased, and a map of which was done where it shows."""
    letters = letters[(letters[:, 1:3] > 1).all(axis=1) & (letters[:, 3:] < page.shape[::-1]).all(axis=1)]
    codes, boxes = letters[:, 0], letters[:, 1:]
    result, kinds = page.copy(), np.zeros(page.shape, np.uint8)
    widths, heights = boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]
    for start in rng.permutation(len(boxes))[: min(EDITS, len(boxes) // 12 + 1)]:
        kind = SWAPPED if rng.random() < 0.75 else ERASED
        for index in range(start, min(start + rng.choice([1, 1, 2, 5]) + 3 * (kind == ERASED), len(boxes))):
            left, top, right, bottom = boxes[index]
            alike = (abs(widths - widths[index]) <= 2 + 0.2 * widths[index]) & (codes != codes[index])
            alike &= abs(heights - heights[index]) <= 1 + 0.1 * heights[index]
            if kind == SWAPPED and not alike.any():
                continue
            paper = np.median(page[[max(top - 2, 0), min(bottom + 1, len(page) - 1)], left:right])
            result[top:bottom, left:right], kinds[top:bottom, left:right] = paper, kind
            if kind == SWAPPED:
                x0, y0, x1, y1 = boxes[rng.choice(np.flatnonzero(alike))]
                ours = np.abs(page[top:bottom, left:right] - paper)
                theirs = np.abs(page[y0:y1, x0:x1] - np.median(page[max(y0 - 2, 0), x0:x1]))
                theirs *= ours.max() / (theirs.max() + 1) * np.sign(page[top:bottom, left:right].mean() - paper)
                theirs = cv2.resize(theirs, (right - left, bottom - top), interpolation=cv2.INTER_CUBIC)
                result[top:bottom, left:right] = (paper + theirs).clip(0, 255)
    difference = cv2.absdiff(cv2.GaussianBlur(page, (0, 0), 0.7), cv2.GaussianBlur(result, (0, 0), 0.7))
    contrast = cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    return result, np.where(kinds > 0, kinds + FAINT * (difference < np.maximum(0.25 * contrast, 15)), 0).astype(
        np.uint8
    )


def letters_of(page: Grey, sheet: pypdfium2.PdfPage) -> Array:
    """A row for each letter: its code, and its left, top, right and bottom in the rendered page."""
    text, (_, height), scale = sheet.get_textpage(), sheet.get_size(), len(page) / sheet.get_height()
    upright = not sheet.get_rotation() and sheet.get_cropbox()[:2] == (0, 0)
    found = []
    for index in range(text.count_chars() if upright else 0):
        letter = pypdfium2.raw.FPDFText_GetUnicode(text, index)
        left, bottom, right, top = text.get_charbox(index)
        box = (left * scale - 0.3, (height - top) * scale - 0.5, right * scale + 1.3, (height - bottom) * scale + 1.5)
        if box[2] - box[0] > 4 and box[3] - box[1] > 6:
            found.append((letter, *box))
    return np.array(found, int).reshape(-1, 5)


def marked(page: Grey, rng: Rng) -> tuple[Grey, Array]:
    """The page with stamps, handwriting, dust, show-through and things lying on it; and where it is covered."""
    sheet, covered = page.astype(np.float32), np.zeros(page.shape, np.uint8)
    size = np.array(page.shape[::-1])
    if rng.random() < 0.35:
        pen_marks(sheet, 25, rng.uniform(6, 30), rng)
    if rng.random() < 0.25:
        sheet *= 1 - _stamps(page.shape, rng) * rng.uniform(0.35, 0.8)
    if rng.random() < 0.3:
        for x, y in (rng.random((150, 2)) * size).astype(int).tolist():
            cv2.circle(sheet, (x, y), int(rng.choice([0, 1, 1, 2])), rng.uniform(0, 120), -1)
    if rng.random() < 0.15:
        sheet *= 1 - rng.uniform(0.03, 0.2) * (1 - cv2.GaussianBlur(page[:, ::-1], (0, 0), 1.3) / 255)
    if rng.random() < 0.15:
        for _ in range(3):
            axes = tuple(rng.integers(15, 70, 2).tolist())
            cv2.ellipse(covered, (rng.random(2) * size).astype(int).tolist(), axes, rng.uniform(0, 180), 0, 360, 1, -1)
        np.copyto(sheet, rng.uniform(40, 170) + 12 * waves(page.shape, 40, rng), where=covered > 0)
    return sheet.clip(0, 255).astype(np.uint8), covered


def _stamps(shape: tuple[int, ...], rng: Rng) -> Array:
    ink = np.zeros(shape, np.uint8)
    for _ in range(3):
        stamp = np.zeros((130, 420), np.uint8)
        cv2.putText(stamp, str(rng.choice(STAMPS)), (25, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 4)
        cv2.putText(stamp, str(rng.choice(STAMPS)), (25, 105), cv2.FONT_HERSHEY_SIMPLEX, 1.0, 255, 2)
        cv2.rectangle(stamp, (6, 6), (413, 123), 255, int(rng.integers(2, 7)))
        motion = cv2.getRotationMatrix2D((0, 0), rng.choice([-1, 1]) * rng.uniform(5, 40), rng.uniform(0.5, 1.3))
        motion[:, 2] = rng.random(2) * shape[::-1]
        ink |= cv2.warpAffine(stamp, motion, shape[::-1])
    return ink / np.float32(255) * (0.85 + 0.25 * waves(shape, 200, rng)).clip(0, 1)
