"""Made-up pages and simulated photographs of them, for the demo. The same seed gives the same picture."""

from __future__ import annotations

import random
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.arrays import Array

DPI = 150
SIZE = WIDTH, HEIGHT = 1240, 1754
MARGIN, LEADING = 130, 36
CAMERA = 1200, 1600

PROSE = """the of and to in a for with on by from that was were is at over under between after before each every
harbour orchard bridge lantern ferry meadow quarry archive furnace compass glacier market signal timber valley
survey ledger council cargo weather journey engine garden island library mountain river station village window
measured carried repaired counted opened followed reported gathered crossed planted mapped weighed delivered
northern quiet early narrow yearly steady distant wooden bright heavy second careful common frozen public"""
WORDS = PROSE.split()
ACCENTS = ("#1d4e89", "#9a3412", "#166534", "#6b21a8")


def page(seed: int) -> Image.Image:
    """An A4 page of a report: a heading, paragraphs and a chart."""
    chance = random.Random(seed)
    sheet = Image.new("RGB", SIZE, "white")
    draw, accent = ImageDraw.Draw(sheet), chance.choice(ACCENTS)
    draw.text((MARGIN, 120), " ".join(chance.sample(WORDS[23:], 3)).title(), accent, ImageFont.load_default(52))
    top, chart = 230, chance.randrange(1, 4)
    for number in range(4):
        if number == chart:
            top = _chart(draw, top, accent, chance)
        top = _paragraph(draw, top, chance)
    return sheet


def _paragraph(draw: ImageDraw.ImageDraw, top: int, chance: random.Random) -> int:
    font = ImageFont.load_default(24)
    lines = chance.randint(6, 7)
    for number in range(lines):
        words = chance.choices(WORDS, k=20)
        room = (WIDTH - 2 * MARGIN) * (chance.uniform(0.3, 0.8) if number == lines - 1 else 1)
        ends = np.cumsum([font.getlength(word + " ") for word in words])
        text = " ".join(words[: np.searchsorted(ends, room)])
        text = text.capitalize() if number == 0 else text + "." * (number == lines - 1)
        draw.text((MARGIN, top + number * LEADING), text, "#111111", font)
    return top + (lines + 1) * LEADING


def _chart(draw: ImageDraw.ImageDraw, top: int, accent: str, chance: random.Random) -> int:
    floor = top + 220
    for left in range(MARGIN + 20, WIDTH - MARGIN - 60, 80):
        draw.rectangle((left, floor - chance.randint(30, 210), left + 52, floor), accent)
    draw.line((MARGIN, floor, WIDTH - MARGIN, floor), "#111111", 2)
    return floor + 50


def write_pdf(path: Path, pages: list[Image.Image]) -> None:
    pages[0].save(path, save_all=True, append_images=pages[1:], resolution=DPI, quality=90)


def photograph(sheet: Image.Image, seed: int = 0) -> Image.Image:
    """The whole sheet, lying askew on a desk."""
    on_desk = np.array([(0.2, 0.09), (0.9, 0.15), (0.87, 0.93), (0.04, 0.84)]) * CAMERA
    return _shoot(sheet, _box(0, 0, 1, 1) * SIZE, on_desk, CAMERA, seed)


def close_up(sheet: Image.Image, seed: int = 0) -> Image.Image:
    """Part of some lines near the top, from the side."""
    seen = np.array([(0.1, 0.13), (0.66, 0.11), (0.7, 0.34), (0.11, 0.38)]) * SIZE
    frame = 1200, 760
    return _shoot(sheet, seen, _box(0, 0, *frame), frame, seed)


def _box(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _shoot(sheet: Image.Image, on_sheet: Array, in_frame: Array, frame: tuple[int, int], seed: int) -> Image.Image:
    """Warp the sheet so that four of its points land on four of the frame's, then add lamplight, blur and noise."""
    chance = np.random.default_rng(seed)
    grain = cv2.resize(chance.uniform(0.8, 1.1, (90, 4)), frame, interpolation=cv2.INTER_CUBIC)
    scene = (grain[..., None] * (140, 100, 66)).astype(np.uint8)
    warp = cv2.getPerspectiveTransform(on_sheet.astype(np.float32), in_frame.astype(np.float32))
    cv2.warpPerspective(np.asarray(sheet), warp, frame, scene, borderMode=cv2.BORDER_TRANSPARENT)
    light = cv2.resize(chance.uniform(0.65, 0.95, (3, 3)).astype(np.float32), frame, interpolation=cv2.INTER_CUBIC)
    lit = cv2.GaussianBlur(scene, (0, 0), 0.8) * light[..., None] * np.array((1, 0.97, 0.9), np.float32)
    lit += 3 * chance.standard_normal((*light.shape, 1), np.float32)
    return Image.fromarray(np.clip(lit, 0, 255).astype(np.uint8))
