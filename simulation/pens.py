"""What people do to a page with a pen. Each function gives ink from 0 to 1, and sizes are in `unit`s as in marks.py."""

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from simulation.captures import Rng
from simulation.handwriting import Hands, draw_stroke, signs
from simulation.marks import paste


def _nib(unit: float, rng: Rng) -> tuple[float, float]:
    """The width and the tone of a pencil, a ballpoint or a felt pen."""
    return unit * np.exp(rng.uniform(-0.2, 1.5)), rng.uniform(200, 255) if rng.random() < 0.7 else rng.uniform(80, 200)


def written(page: Grey, count: int, hands: Hands, unit: float, rng: Rng) -> Array:
    """Lines of handwriting and signatures, mostly on bare paper."""
    ink, (width, tone) = np.zeros_like(page), _nib(unit, rng)
    height, small = unit * np.exp(rng.uniform(2.5, 4.2)), cv2.resize(page, None, fx=1 / 8, fy=1 / 8, interpolation=3)
    busy = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), (21, 7))
    for _ in range(count):
        tries = (rng.random((rng.choice([1, 12, 12]), 2)) * small.shape[::-1]).astype(int)
        at, degrees = 8.0 * tries[busy[tries[:, 1], tries[:, 0]].argmin()], rng.normal(0, 3)
        if rng.random() < 0.2:
            for stroke in _flourish(rng):
                draw_stroke(ink, at + unit * (stroke + rng.normal(0, 0.5, stroke.shape)), width, 255)
            continue
        for word in range(rng.integers(1, 4)):
            piece = hands.piece(height * rng.uniform(0.7, 1.25), min(width, height / 7), rng)
            at += (word * piece.shape[1] / 2, rng.normal(0, 0.15 * height))
            paste(ink, piece, at, degrees)
            at[0] += piece.shape[1] / 2 + 0.3 * height
    return ink * np.float32(tone / 255**2)


def _flourish(rng: Rng) -> list[Array]:
    """The strokes of a signature, a line, a ring, a tick, a cross or a blot."""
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


def annotated(shape: tuple[int, ...], words: list[Array], unit: float, rng: Rng) -> Array:
    """The boxes of these words underlined, ringed, framed or ticked, so that they stay legible."""
    ink, (width, tone) = np.zeros(shape, np.uint8), _nib(unit, rng)
    for box in words:
        corner, size, kind = box[:2], box[2:] - box[:2], rng.choice(4, p=(0.55, 0.2, 0.12, 0.13))
        if kind == 0:
            below = rng.uniform(0.93, 1.35) + width / size[1] / 3 + rng.uniform(0, 0.15, 2)
            points = np.column_stack([np.linspace(*rng.normal((-0.03, 1.03), 0.05), 6), np.linspace(*below, 6)]) * size
            points[:, 1] += np.cumsum(rng.normal(0, 0.2 * unit, 6))
        elif kind == 1:
            turn = np.linspace(0, rng.uniform(6, 7.5), 12) + rng.uniform(0, 6)
            reach = size * (0.58, 0.7) + unit * rng.uniform(2, 12, 2)
            points = size / 2 + np.column_stack([np.cos(turn), np.sin(turn)]) * reach * rng.normal(1, 0.04, (12, 1))
        elif kind == 2:
            gap, square = unit * rng.uniform(3, 30, 2), np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
            points = square * (size + 2 * gap) - gap + rng.normal(0, rng.choice([0, 1.5 * unit]), (5, 2))
        else:
            points = (size[0], 0) + np.array([(0.4, 0.5), (0.8, 1), (0.8, 1), (2, -0.5)]) * size[1] * rng.uniform(1, 2)
        draw_stroke(ink, corner + points, width, tone, smooth=kind != 2)
    return ink / np.float32(255)


def struck(shape: tuple[int, ...], words: list[Array], unit: float, rng: Rng) -> Array:
    """The boxes of these words struck out, scribbled over, crossed out or overwritten."""
    ink, (width, tone) = np.zeros(shape, np.uint8), _nib(unit, rng)
    width, tone = min(width, 3 * unit), max(tone, 150)
    for box in words:
        corner, size, kind = box[:2], box[2:] - box[:2], rng.choice(5, p=(0.42, 0.08, 0.25, 0.1, 0.15))
        if kind == 4 or size[0] < 1.3 * size[1]:
            figures = "".join(rng.choice(list("0123456789"), max(round(size[0] / size[1]), 1)))
            figures = signs(figures, size[1] * rng.uniform(0.9, 1.4), min(width, size[1] / 5), rng)
            paste(ink, figures * (tone / 255), corner + size * rng.normal(0.5, 0.06, 2), rng.normal(0, 4))
            continue
        count = max(int(size[0] / size[1] * rng.uniform(1.5, 7)), 5) if kind == 2 else 6
        across = np.linspace(*rng.normal((-0.04, 1.04), 0.04), count)
        downs = {
            0: [np.linspace(*rng.uniform(0.38, 0.72, 2), count)],
            1: [np.linspace(*rng.normal(middle, 0.05, 2), count) for middle in (0.38, 0.68)],
            2: [np.resize([0.1, 0.95], count) + rng.normal(0, rng.uniform(0, 0.15), count)],
            3: [np.linspace(0, 1, count)[::way] for way in (1, -1)[rng.integers(2) :]],
        }[kind]
        for down in downs:
            points = np.column_stack([across, down]) * size + np.cumsum(rng.normal(0, 0.12 * unit, (count, 2)), axis=0)
            draw_stroke(ink, corner + points, width, tone, smooth=rng.random() < 0.5)
    return ink / np.float32(255)


def ballot(page: Grey, unit: float, rng: Rng) -> tuple[Array, Array]:
    """A column of printed boxes or ovals, and the ticks, crosses and fillings in some of them."""
    printed, ink, (width, tone) = np.zeros_like(page), np.zeros_like(page), _nib(unit, rng)
    oval, at = rng.random() < 0.5, rng.random(2) * page.shape[::-1] * (1, 0.6)
    reach = unit * rng.uniform(6, 12) * np.array((rng.uniform(1.3, 1.9) if oval else 1, 1))
    line, pitch = max(round(unit * rng.uniform(0.8, 2)), 1), reach[1] * rng.uniform(3, 6)
    for centre in (at + np.array((0, row * pitch)) for row in range(6)):
        low, high = ((centre + way * reach).astype(int).tolist() for way in (-1, 1))
        if not (paper := page[max(low[1], 0) : high[1], max(low[0], 0) : high[0]]).size or np.ptp(paper) > 20:
            continue
        outline = centre.tolist(), (2 * reach).tolist(), 0
        cv2.ellipse(printed, outline, 255, line, cv2.LINE_AA) if oval else cv2.rectangle(printed, low, high, 255, line)
        kind, turn = rng.integers(5), rng.uniform(0, 2 * np.pi, rng.integers(15, 90))
        strokes = {
            0: [np.column_stack([np.cos(turn), np.sin(turn)]) * rng.uniform(0.8, 1.25)],
            1: [np.array([(-0.7, 0), (-0.1, 0.7), (-0.1, 0.7), (1.1, -1.2)])],
            2: [np.array([(-0.9, -0.9 * way), (0.9, 0.9 * way)]) for way in (1, -1)],
        }
        for stroke in strokes.get(kind, ()):
            draw_stroke(ink, centre + rng.normal(stroke, 0.1) * reach, width, tone)
    return printed / np.float32(255), ink / np.float32(255)
