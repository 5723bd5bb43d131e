"""What gets onto paper, or in front of it, without being print or pen.

Sizes are in `unit`s: a pixel at about 130 dpi.
"""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.arrays import Array, Grey
from simulation.captures import Rng
from simulation.views import waves

LETTERS = list("eeettaaooinnsshrdlcumABKMPST0123456789    ")


def lettering(text: str, height: float) -> Grey:
    """The ink of a line of type, from 0 to 255."""
    font = ImageFont.load_default(height)
    image = Image.new("L", (int(font.getlength(text)) + 2, int(1.3 * height) + 1))
    ImageDraw.Draw(image).text((1, 0), text, 255, font)
    return np.asarray(image)


def stamp(shape: tuple[int, ...], lines: list[Grey], unit: float, rng: Rng) -> Array:
    """Ink from 0 to 1: these lines of type in a frame or askew, pressed unevenly."""
    face, ink = np.zeros((200, 440), np.uint8), np.zeros(shape, np.uint8)
    for line, middle in zip(lines, (70, 135), strict=False):
        zoom = min(rng.uniform(25, 60) / len(line), 360 / line.shape[1])
        line = cv2.dilate(cv2.resize(line, None, fx=zoom, fy=zoom), np.ones((rng.integers(1, 5),) * 2, np.uint8))
        paste(face, line, np.array((220, middle)), 0)
    frame = rng.choice(3, p=(0.6, 0.25, 0.15))
    if frame == 0:
        cv2.rectangle(face, (8, 25), (430, 175), 255, int(rng.integers(2, 8)))
    elif frame == 1:
        cv2.ellipse(face, (220, 100), (212, 94), 0, 0, 360, 255, int(rng.integers(2, 8)), cv2.LINE_AA)
    face = cv2.resize(face, None, fx=(zoom := unit * rng.uniform(0.35, 1)), fy=zoom, interpolation=cv2.INTER_AREA)
    face = face * (0.8 + 0.15 * waves(face.shape, 4, rng) + rng.uniform(0, 0.2) * waves(face.shape, 70, rng)).clip(0, 1)
    degrees = rng.normal(0, 2) if frame < 2 and rng.random() < 0.35 else rng.choice([-1, 1]) * rng.uniform(4, 35)
    paste(ink, face, rng.random(2) * shape[::-1], degrees)
    return ink * np.float32(rng.uniform(0.5, 1) / 255)


def watermark(shape: tuple[int, ...], line: Grey, unit: float, rng: Rng) -> Array:
    """Ink from 0 to 1: this line of type, very large and pale."""
    ink, line = np.zeros(shape, np.uint8), line[:, : 6 * len(line)]
    large = cv2.resize(line, None, fx=(zoom := unit * rng.uniform(70, 260) / len(line)), fy=zoom)
    _, large = cv2.threshold(cv2.blur(large, (int(zoom) + 1,) * 2), rng.uniform(70, 130), 255, cv2.THRESH_BINARY)
    paste(ink, large, rng.uniform(0.2, 0.8, 2) * shape[::-1], rng.choice([0, rng.uniform(25, 60)], p=(0.2, 0.8)))
    return ink * np.float32(rng.uniform(0.1, 0.4) / 255)


def paste(ink: Grey, piece: Array, centre: Array, degrees: float) -> None:
    """Add a piece of ink, turned about its middle."""
    reach = (
        np.hypot(*piece.shape) / 2 if abs(degrees) > 10 else (np.array(piece.shape[::-1]) + 0.18 * max(piece.shape)) / 2
    )
    (left, top), (right, bottom) = ((centre + way * reach).clip(0, ink.shape[::-1]).astype(int) for way in (-1, 1))
    if (window := ink[top:bottom, left:right]).size:
        middle = np.array(piece.shape[::-1]) / 2
        motion = cv2.getRotationMatrix2D(middle.tolist(), degrees, 1)
        motion[:, 2] += centre - middle - (left, top)
        np.maximum(window, cv2.warpAffine(piece.astype(np.uint8), motion, window.shape[::-1]), out=window)


def photograph(shape: tuple[int, ...], rng: Rng) -> Grey:
    """Soft shapes and grain, standing in for a photograph."""
    rough = sum(waves(shape, cells, rng) * rng.uniform(0, most) for cells, most in ((3, 40), (12, 25), (40, 12)))
    picture, size = (rng.uniform(30, 200) + rough).clip(0, 255).astype(np.uint8), np.array(shape[::-1])
    for _ in range(rng.integers(9)):
        centre, axes = rng.random(2) * size, rng.uniform(0.05, 0.5, 2) * size
        cv2.ellipse(picture, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), rng.uniform(0, 255), -1)
    return picture


def feeder_marks(shape: tuple[int, ...], unit: float, rng: Rng) -> Array:
    """Ink from 0 to 1: the streak of a dirty sheet feeder, or a punched hole."""
    ink, (x, y) = np.zeros(shape, np.uint8), (rng.random(2) * shape[::-1]).astype(int).tolist()
    if rng.random() < 0.6:
        ends = (x, 0), (x + int(rng.normal(0, 0.02) * shape[0]), shape[0])
        cv2.line(ink, *ends, int(rng.uniform(70, 255)), max(round(unit * rng.uniform(0.6, 2.5)), 1), cv2.LINE_AA)
    else:
        cv2.circle(ink, (x, y), round(unit * rng.uniform(13, 18)), int(rng.uniform(120, 255)), -1, cv2.LINE_AA)
    return ink / np.float32(255)


def soiled(page: Grey, unit: float, rng: Rng) -> Grey:
    """Now and then with dust, print showing through from the back, or highlighter."""
    sheet = page.copy()
    if rng.random() < 0.3:
        for x, y in (rng.random((rng.integers(5, 50), 2)) * page.shape[::-1]).astype(int).tolist():
            width, height = (unit * rng.uniform(0.6, 2.1, 2)).round().astype(int)
            sheet[y : y + height, x : x + width] = rng.uniform(0, 120)
    if rng.random() < 0.15:
        back = cv2.GaussianBlur(np.roll(page[:, ::-1], rng.integers(50), 0), (0, 0), unit * rng.uniform(0.7, 2))
        sheet = (sheet * (1 - rng.uniform(0.03, 0.17) * (1 - back / np.float32(255)))).astype(np.uint8)
    if rng.random() < 0.1:
        x, y = (rng.random(2) * page.shape[::-1]).astype(int)
        band = sheet[y : y + int(unit * rng.uniform(14, 26)), x : x + int(unit * rng.uniform(40, 300))]
        band[:] = band * rng.uniform(0.75, 0.95)
    return sheet


def covered(page: Grey, unit: float, rng: Rng) -> tuple[Grey, Array]:
    """The page behind a finger, a speaker's inset, a subtitle or the edge of a desk; and 1 where it is hidden."""
    size, kind = np.array(page.shape[::-1]), rng.integers(4)
    at, hidden = (rng.random(2) * size).astype(int), np.zeros(page.shape, np.uint8)
    front = cv2.resize(photograph((len(page) // 2, page.shape[1] // 2), rng), page.shape[::-1])
    extent = (unit * rng.uniform(25, 130, 2)).astype(int)
    if kind == 0:
        cv2.ellipse(hidden, at.tolist(), extent.tolist(), rng.uniform(0, 180), 0, 360, 1, -1)
    elif kind == 1:
        cv2.rectangle(hidden, (at - extent).tolist(), (at + extent).tolist(), 1, -1)
    elif kind == 2:
        return _subtitled(page, at, unit, rng)
    else:
        y, x = np.indices(page.shape, np.float32)
        depth = (x, y, size[0] - x, size[1] - y)[rng.integers(4)]
        hidden = (depth + unit * 12 * waves(page.shape, 2, rng) < extent[0] / 2).view(np.uint8)
    return np.where(hidden > 0, front, page), hidden


def _subtitled(page: Grey, at: Array, unit: float, rng: Rng) -> tuple[Grey, Array]:
    font = ImageFont.load_default(unit * rng.uniform(20, 60))
    text, image = "".join(rng.choice(LETTERS, 26)), Image.fromarray(page).copy()
    left, top, right, bottom = (int(max(side, 0)) for side in ImageDraw.Draw(image).textbbox(at, text, font, "mm"))
    box = np.s_[max(top - 5, 0) : bottom + 5, max(left - 5, 0) : right + 5]
    hidden, outline = np.zeros(page.shape, np.uint8), font.size * rng.uniform(0.04, 0.1)
    hidden[box] = 1
    if rng.random() < 0.5:
        image, outline = Image.fromarray(np.where(hidden > 0, page // rng.integers(3, 30), page).astype(np.uint8)), 0
    ImageDraw.Draw(image).text(at, text, int(rng.uniform(215, 255)), font, "mm", stroke_width=outline, stroke_fill=0)
    return np.asarray(image), hidden
