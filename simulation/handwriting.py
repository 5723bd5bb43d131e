"""Pieces of handwriting, as ink from 0 to 255: real words, script fonts, and figures drawn stroke by stroke."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.arrays import Array, Grey
from simulation.captures import Rng
from simulation.marks import LETTERS
from simulation.views import waves

WORD = 64, 256
"""The height and width of a word on a sheet of handwriting."""
SIGNS = {
    "0": "40 11 04 17 49 77 84 71 30",
    "1": "22 40 45 49",
    "|": "40 45 49",
    "2": "12 40 72 46 09 09 48 89",
    "3": "11 50 72 34 34 76 58 18",
    "4": "30 05 05 85,61 69",
    "5": "70 20 20 14 14 54 76 58 18",
    "6": "60 23 17 49 77 55 16",
    "7": "10 80 80 55 39",
    "8": "61 30 12 45 77 49 17 44 71",
    "9": "72 40 12 34 72 72 76 49",
    "=": "04 84,07 87",
    "-": "05 85",
    "+": "05 85,42 48",
    "x": "13 79,73 19",
    "(": "50 23 26 59",
    ")": "30 63 66 39",
    "/": "70 19",
    "<": "82 15 15 88",
    "n": "14 19 19 25 54 66 69",
    "c": "64 34 16 39 78",
    "e": "16 65 43 15 28 78",
    "S": "71 40 22 45 67 49 18",
    "E": "70 10 10 19 19 79,14 64",
    "T": "00 80,40 49",
    "L": "10 19 19 79",
    "N": "19 10 10 79 79 70",
    ">": "05 95,63 95 95 67",
    "v": "05 29 29 40 40 90",
    ".": "48 58 49",
}
"""The strokes of each sign, through points whose two digits are x and y."""


class Hands:
    """The writers in a folder: a JPEG sheet of words for each, and any script fonts."""

    def __init__(self, folder: Path) -> None:
        self._fonts = sorted(folder.glob("*.[ot]tf"))
        sheets = (255 - cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.glob("*.jpg")))
        rows = (row for sheet in sheets for row in np.split(sheet, len(sheet) // WORD[0]))
        words = (_trimmed(word) for row in rows for word in np.split(row, row.shape[1] // WORD[1], axis=1))
        self._words = [word for word in words if min(word.shape) > 12]

    def piece(self, height: float, width: float, rng: Rng) -> Grey:
        """A word or a few signs of about this height, by a pen of about this width."""
        kind = rng.choice(3, p=(0.55, 0.15, 0.3))
        if kind == 2:
            return signs("".join(rng.choice(list(SIGNS), rng.integers(1, 7))), height * 0.7, width, rng)
        word = self._words[rng.integers(len(self._words))] if kind == 0 else self._scripted(rng)
        if rng.random() < 0.3:
            word = word[:, (left := rng.integers(word.shape[1] - 10)) : left + rng.integers(14, 90)]
        zoom = height / len(word)
        size = max(round(word.shape[1] * zoom * rng.uniform(0.75, 1.25)), 2), round(height)
        word = cv2.resize(word, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
        if rng.random() < 0.55:
            return cv2.LUT(word, (255 * (1 - np.linspace(1, 0, 256) ** rng.uniform(1, 3))).astype(np.uint8))
        even = cv2.threshold(np.pad(word, 8), 0, 255, cv2.THRESH_OTSU)[1]  # As from a felt pen or a tablet.
        nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(round(width - 2 * zoom), 1),) * 2)
        return cv2.GaussianBlur(cv2.dilate(even, nib), (3, 3), 0)

    def _scripted(self, rng: Rng) -> Grey:
        font, text = (
            _font(self._fonts[rng.integers(len(self._fonts))]),
            "".join(rng.choice(LETTERS, rng.integers(2, 9))),
        )
        image = Image.new("L", (80 * len(text) + 60, 130))
        left = 10.0
        for letter in f"{text}a":
            ImageDraw.Draw(image).text((left, 25 + rng.normal(0, 3)), letter, 255, font)
            left += font.getlength(letter) * rng.uniform(0.9, 1.25)
        y, x = np.indices(image.size[::-1], np.float32)
        x, y = (axis + 3.5 * waves(x.shape, 4 + len(text), rng) for axis in (x, y))
        return _trimmed(cv2.remap(np.asarray(image), x, y, cv2.INTER_LINEAR))


@cache
def _font(path: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, 56)


def _trimmed(ink: Grey) -> Grey:
    left, top, width, height = cv2.boundingRect((ink > 60).view(np.uint8))
    return cv2.subtract(ink[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 12], 8)


def signs(text: str, height: float, width: float, rng: Rng) -> Grey:
    """Figures and mathematical signs, each a little unlike its model."""
    ink, left = np.zeros((round(2 * height), round(height * (1.4 * len(text) + 1))), np.uint8), height / 2
    slant, shaky = rng.normal(0.1, 0.12), rng.uniform(0.015, 0.06)
    for sign in text:
        size = height * rng.uniform((0.5, 0.8), (0.95, 1.2))
        corner = np.array((left, height * rng.normal(1, 0.07) - size[1] / 2))
        for stroke in SIGNS[sign].split(","):
            points = np.array([[*map(int, point)] for point in stroke.split()]) / 9
            points += rng.normal(0, shaky, points.shape)
            points[:, 0] -= slant * (points[:, 1] - 0.5)
            draw_stroke(ink, corner + points * size, width, 255)
        left += size[0] + height * rng.uniform(0.05, 0.4)
    return ink[:, : round(left + height / 2)]


def draw_stroke(ink: Grey, points: Array, width: float, tone: float, smooth: bool = True) -> None:
    """A pen's line through these points."""
    if smooth:
        points = cv2.resize(points.astype(np.float32), (2, 6 * len(points)), interpolation=cv2.INTER_CUBIC)
    cv2.polylines(ink, [np.rint(points * 4).astype(np.int32)], False, tone, max(round(width), 1), cv2.LINE_AA, shift=2)
