"""What gets onto paper, or in front of it, without being print. Sizes are in `unit`s: a pixel at about 130 dpi."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.arrays import Array, Grey
from simulation.captures import Rng
from simulation.views import waves

FONTS = Path("/usr/share/fonts")
HANDS = ("dkg*.ttf", "[Bb]reip*.ttf", "Kristi.ttf")
"""From Debian's fonts-dkg-handwriting, fonts-breip and fonts-kristi."""
STAMPS = ["PAID", "RECEIVED", "COPY", "12 MAR 2024", "APPROVED", "No. 4471", "ENTERED", "Accounts 7", "VOID"]
LETTERS = list("eeettaaooinnsshrdlcumABKMPST0123456789    ")


@cache
def handwriting_fonts(folder: Path = FONTS) -> list[Path]:
    return sorted(path for pattern in HANDS for path in folder.rglob(pattern))


def pen(shape: tuple[int, ...], count: int, unit: float, rng: Rng, places: Array | None = None) -> Array:
    """Ink from 0 to 1: signatures, handwriting, underlinings, rings, ticks, crosses and filled boxes."""
    ink = np.zeros(shape, np.uint8)
    for _ in range(count):
        near_print = places is not None and len(places) and rng.random() < 0.5
        start = places[rng.integers(len(places))] if near_print else rng.random(2) * shape[::-1]
        tone, width = int(rng.uniform(140, 255)), max(round(unit * rng.uniform(1, 3.2)), 1)
        if rng.random() < 0.25:
            _paste(ink, _handwriting(unit, rng) * (tone / 255), start, rng.normal(0, 6))
            continue
        for stroke in _strokes(rng):
            path = (stroke + rng.normal(0, 0.5, stroke.shape)).astype(np.float32)
            path = start + unit * cv2.resize(path, (2, 6 * len(path)), interpolation=cv2.INTER_CUBIC)
            cv2.polylines(ink, [(path * 4).astype(np.int32)], False, tone, width, cv2.LINE_AA, shift=2)
    return ink / np.float32(255)


def _strokes(rng: Rng) -> list[Array]:
    size, kind = rng.uniform(6, 22), rng.integers(7)
    if kind == 0:
        return [np.cumsum(rng.normal((size / 2, 0), size, (rng.integers(4, 18), 2)), axis=0)]
    if kind == 1:
        return [np.cumsum(rng.normal((2 * size, rng.normal(0, 1.5)), 1.2, (rng.integers(3, 8), 2)), axis=0)]
    if kind == 2:
        turn = np.linspace(0, rng.uniform(5.8, 8), 10) + rng.uniform(0, 6)
        return [np.column_stack([np.cos(turn) * rng.uniform(1, 3), np.sin(turn)]) * size * rng.normal(1, 0.06, (10, 1))]
    if kind == 3:
        return [np.array([(-0.6, -0.2), (0, 0.6), (0, 0.6), (rng.uniform(0.7, 1.6), -rng.uniform(0.8, 1.6))]) * size]
    if kind == 4:
        return [rng.normal([(-0.7, -0.7 * way), (0, 0), (0.7, 0.7 * way)], 0.12) * size for way in (1, -1)]
    turn = rng.uniform(0, 2 * np.pi, rng.integers(20, 70))
    return [np.column_stack([np.cos(turn) * rng.uniform(1, 1.7), np.sin(turn)]) * size * 0.65]


def _handwriting(unit: float, rng: Rng) -> Array:
    size = unit * rng.uniform(20, 46)
    font = ImageFont.truetype(rng.choice(handwriting_fonts()), size)
    text = "".join(rng.choice(LETTERS, rng.integers(2, 12)))
    image = Image.new("L", (int(font.getlength(text) + size), int(2 * size)))
    ImageDraw.Draw(image).text((size / 2, size / 3), text, 255, font, stroke_width=rng.uniform(0, 0.6) * unit)
    y, x = np.indices(image.size[::-1], np.float32)
    x, y = (axis + 0.05 * size * waves(x.shape, 2 + len(text) // 2, rng) for axis in (x, y))
    return cv2.remap(np.asarray(image), x, y, cv2.INTER_LINEAR)


def stamp(shape: tuple[int, ...], unit: float, rng: Rng) -> Array:
    """Ink from 0 to 1, pressed unevenly and askew."""
    face, ink = np.zeros((200, 440), np.uint8), np.zeros(shape, np.uint8)
    for top, size in ((90, rng.uniform(1.2, 2)), (150, rng.uniform(0.8, 1.4))):
        font = int(rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX]))
        cv2.putText(face, str(rng.choice(STAMPS)), (40, top), font, size, 255, int(rng.integers(2, 7)), cv2.LINE_AA)
    if rng.random() < 0.6:
        cv2.rectangle(face, (8, 25), (430, 175), 255, int(rng.integers(2, 8)))
    elif rng.random() < 0.5:
        cv2.ellipse(face, (220, 100), (212, 94), 0, 0, 360, 255, int(rng.integers(2, 8)), cv2.LINE_AA)
    face = cv2.resize(face, None, fx=(zoom := unit * rng.uniform(0.4, 1)), fy=zoom, interpolation=cv2.INTER_AREA)
    face = face * (0.8 + 0.15 * waves(face.shape, 4, rng) + rng.uniform(0, 0.2) * waves(face.shape, 70, rng)).clip(0, 1)
    _paste(ink, face, rng.random(2) * shape[::-1], rng.choice([-1, 1]) * rng.uniform(2, 35))
    return ink * np.float32(rng.uniform(0.5, 0.95) / 255)


def _paste(ink: Grey, piece: Array, centre: Array, degrees: float) -> None:
    middle = np.array(piece.shape[::-1]) / 2
    motion = cv2.getRotationMatrix2D(middle.tolist(), degrees, 1)
    motion[:, 2] += centre - middle
    np.maximum(ink, cv2.warpAffine(piece.astype(np.uint8), motion, ink.shape[::-1]), out=ink)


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
    rough = sum(waves(page.shape, cells, rng) * rng.uniform(0, most) for cells, most in ((8, 40), (30, 25), (90, 12)))
    front = (rng.uniform(20, 200) + rough).clip(0, 255).astype(np.uint8)
    extent = (unit * rng.uniform(25, 130, 2)).astype(int)
    if kind == 0:
        cv2.ellipse(hidden, at.tolist(), extent.tolist(), rng.uniform(0, 180), 0, 360, 1, -1)
    elif kind == 1:
        cv2.rectangle(hidden, (at - extent).tolist(), (at + extent).tolist(), 1, -1)
        for _ in range(6):
            centre, axes = at + rng.normal(0, 0.5, 2) * extent, rng.uniform(0.1, 0.6, 2) * extent
            cv2.ellipse(front, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), rng.uniform(0, 255), -1)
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
