"""Make the sharper of two aligned pages look as the other would if nothing differed but the way it was captured."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.describing.sizes import resized

SMOOTHING = 0.7
"""Both pages are blurred by this many pixels, which takes off grain and jagged edges."""
WIDTHS = (1.0, 2.0)
"""The further blurs that are mixed to imitate a scanner or a lens."""
SAMPLES = 30_000
TONES = 24
GLARE = 60.0
"""Grey levels added before pages are divided, so that noise in black areas does not count as light."""
LIGHT = (0.35, 1.6)
"""How much darker and lighter than around it a shadow or a reflection may make a page."""


@dataclass(frozen=True)
class Likeness:
    """Two pages in like sharpness, tone and light, with white at about 255."""

    original: Array
    copy: Array
    expected: Array
    """Whichever of the two was made to imitate the other. It has the less noise."""


def liken(original: Grey, copy: Grey, visible: Array) -> Likeness:
    first, second = _whitened(original, visible), _whitened(copy, visible)
    second /= _wide_light(second, first, visible)
    edges = cv2.morphologyEx(original, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    places = np.flatnonzero((edges[::2, ::2] > 0.25 * edges.max()) & (visible[::2, ::2] > 0))
    rows, columns = np.divmod(places[:: len(places) // SAMPLES + 1], (original.shape[1] + 1) // 2)
    sample = 2 * rows * original.shape[1] + 2 * columns
    blurs = [[page, *(cv2.GaussianBlur(page, (0, 0), width) for width in WIDTHS)] for page in (first, second)]
    turned = len(sample) > TONES and _crispness(blurs[1], sample) > 1.1 * _crispness(blurs[0], sample)
    sharp, soft = (blurs[1], first) if turned else (blurs[0], second)
    expected = _imitate(sharp, soft, sample) if len(sample) > TONES else sharp[0]
    soft /= _near_light(soft, expected, visible)
    return Likeness(soft, expected, expected) if turned else Likeness(expected, soft, expected)


def _whitened(page: Grey, visible: Array) -> Array:
    smooth = cv2.GaussianBlur(page.astype(np.float32), (5, 5), SMOOTHING)
    smooth *= 255 / max(float(np.percentile(smooth[::5, ::5][visible[::5, ::5] > 0], 98)), 128)
    return smooth


def _wide_light(page: Array, other: Array, visible: Array) -> Array:
    """How much brighter the page is lit than the other, judged by the lightest tones over wide areas."""
    size = page.shape[1] / 8, page.shape[0] / 8
    ours, theirs = (cv2.dilate(resized(each, *size), np.ones((5, 5), np.uint8))[::3, ::3] for each in (page, other))
    weight = resized(visible, *size)[::3, ::3] * (theirs / 255) ** 2 + 1e-4
    light = cv2.GaussianBlur(weight * (ours + 8) / (theirs + 8), (0, 0), 3) / cv2.GaussianBlur(weight, (0, 0), 3)
    return cv2.resize(light.clip(0.3, 3), page.shape[::-1])


def _near_light(page: Array, expected: Array, visible: Array) -> Array:
    """Shadows and tints. The median passes over print; the blur keeps the edge of a new or lost shape in sight."""
    ratio = cv2.divide(page + GLARE, expected + GLARE, scale=128, dtype=cv2.CV_8U)
    ratio[visible == 0] = 128
    light = cv2.medianBlur(np.ascontiguousarray(ratio[2::4, 2::4]), 11).astype(np.float32) / 128
    light = (light * (255 + GLARE) - GLARE) / 255
    return cv2.resize(cv2.GaussianBlur(light.clip(*LIGHT), (0, 0), 2), page.shape[::-1])


def _crispness(blurs: list[Array], sample: Array) -> float:
    """Fine detail as a share of coarser detail."""
    plain, soft, softer = (blur.ravel()[sample] for blur in blurs)
    return float(np.abs(plain - soft).sum() / (np.abs(soft - softer).sum() + 1))


def _imitate(blurs: list[Array], target: Array, sample: Array) -> Array:
    """A mix of blurs and of ink spread, then a tone curve. They are fitted so that changed print has little say."""
    layers = [*blurs, *(cv2.GaussianBlur(blurs[0] * blurs[0] / 255, (0, 0), width) for width in WIDTHS)]
    terms = np.column_stack([*(layer.ravel()[sample] for layer in layers), np.full(len(sample), 255)]).astype(float)
    wanted, trust = target.ravel()[sample], np.ones(len(sample))
    unchanged, damping = np.eye(len(layers) + 1)[0], 0.5 * len(sample) * np.eye(len(layers) + 1)
    for _ in range(3):
        weighted = terms.T * trust
        mix = np.linalg.solve(weighted @ terms + damping, weighted @ wanted + damping @ unchanged)
        errors = wanted - terms @ mix
        trust = 1 / (1 + (errors / (4 * np.median(np.abs(errors)) + 2)) ** 2)
    mixed = np.full_like(target, 255 * mix[-1])
    for layer, share in zip(layers, mix, strict=False):
        cv2.scaleAdd(layer, share, mixed, mixed)
    levels = cv2.add(mixed, 0, dtype=cv2.CV_8U)
    # The whole page is sampled too, since flat areas have tones that edges do not.
    sample = np.r_[sample, np.arange(0, target.size, target.size // 5000 | 1)]
    given, errors = levels.ravel()[sample], target.ravel()[sample] - levels.ravel()[sample]
    bins = [errors[given // (256 // TONES + 1) == number] for number in range(TONES)]
    knots = [((n + 0.5) * (256 // TONES + 1), np.median(each)) for n, each in enumerate(bins) if len(each) > 30]
    curve = np.interp(np.arange(256), *np.array(knots or [(0, 0)]).T).clip(-40, 40) + np.arange(256)
    return cv2.LUT(levels, curve.astype(np.float32))
