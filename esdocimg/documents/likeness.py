"""Make the sharper of two aligned pages look as the other would if nothing differed but the way it was captured."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import resized

SMOOTHING = 0.7
"""Both pages are blurred by this many pixels, which takes off grain and jagged edges."""
WIDTHS = (1.0, 2.0)
"""The further blurs that are mixed to imitate a scanner or a lens."""
SAMPLES = 30_000
TONES = 24
HARD = 0.4
"""A likeness with this much of the black-and-white cut in its mix is of such a scan."""
FICKLE = 16
GLARE = 60.0
"""Grey levels added before pages are divided, so that noise in black areas does not count as light."""
LIGHT = (0.35, 1.6)
"""How much darker and lighter than around it a shadow or a reflection may make a page."""
TINT = 50
"""The grey levels by which a dark ground may come out otherwise."""


@dataclass(frozen=True)
class Likeness:
    """Two pages in like sharpness, tone and light, with white at about 255."""

    original: Array
    copy: Array
    expected: Array
    """Whichever of the two was made to imitate the other. It has the less noise."""
    sharp: Array
    """That one as it was."""
    fickle: Array | None
    """Only for a black-and-white scan: the grey levels by which it may differ where print is near its threshold."""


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
    expected, fickle = _imitate(sharp, soft, sample) if len(sample) > TONES else (sharp[0], None)
    _relight(soft, expected, visible)
    soft = _levelled(soft, expected)
    first, second = (soft, expected) if turned else (expected, soft)
    return Likeness(first, second, expected, sharp[0], fickle)


def _whitened(page: Grey, visible: Array) -> Array:
    smooth: Array = cv2.GaussianBlur(page.astype(np.float32), (5, 5), SMOOTHING)
    smooth *= 255 / max(float(np.percentile(smooth[::5, ::5][visible[::5, ::5] > 0], 98)), 128)
    return smooth


def _wide_light(page: Array, other: Array, visible: Array) -> Array:
    """How much brighter the page is lit than the other, judged by the lightest tones over wide areas."""
    size = page.shape[1] / 8, page.shape[0] / 8
    ours, theirs = (cv2.dilate(resized(each, *size), np.ones((5, 5), np.uint8))[::3, ::3] for each in (page, other))
    weight = resized(visible, *size)[::3, ::3] * (theirs / 255) ** 2 + 1e-4
    light = cv2.GaussianBlur(weight * (ours + 8) / (theirs + 8), (0, 0), 3) / cv2.GaussianBlur(weight, (0, 0), 3)
    return cv2.resize(light.clip(0.3, 3), page.shape[::-1])


def _relight(page: Array, expected: Array, visible: Array) -> None:
    """Take out shadows and tints. A median passes over print; a blur keeps the edge of a new or lost shape in sight.

    A dark ground says nothing about the light on its white letters, so there only the dark tones are shifted.
    """
    ours, theirs = (np.ascontiguousarray(each[2::4, 2::4]) for each in (page, expected))
    ratios = cv2.divide(ours + GLARE, theirs + GLARE, scale=128, dtype=cv2.CV_8U)
    ratios[visible[2::4, 2::4] == 0] = 128
    unstamped = cv2.morphologyEx(ratios, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    ratio, lightest = (cv2.medianBlur(each, 11).astype(np.float32) / 128 - 1 for each in (ratios, unstamped))
    ratio = np.maximum(ratio, np.minimum(lightest - 0.08, 0))  # A heavy stamp is no shadow.
    ground = cv2.medianBlur(cv2.add(theirs, 0, dtype=cv2.CV_8U), 11).astype(np.float32)
    bright = ((ground - 100) / 80).clip(0, 1)
    light = (1 + bright * ratio * (1 + GLARE / 255)).clip(*LIGHT)
    shift = (1 - bright) * (ratio * (ground + GLARE)).clip(-TINT, TINT) / np.maximum(255 - ground, 75)
    light, shift = (cv2.resize(cv2.GaussianBlur(each, (0, 0), 2), page.shape[::-1]) for each in (light, shift))
    page /= light
    page -= shift * (255 - expected)


def _levelled(page: Array, expected: Array) -> Array:
    """The page without the fraction of a pixel by which a renderer or a sheet feeder moves a whole line up or down."""
    slope = cv2.Sobel(expected, -1, 0, 1, ksize=1, scale=0.5)
    size = page.shape[1] / 8, page.shape[0] / 4
    along, power = (
        cv2.blur(resized(slope * each, *size), (13, 3)) for each in ((page - expected).clip(-60, 60), slope)
    )
    drop = cv2.resize((along / (power + 20)).clip(-1, 1), page.shape[::-1])
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in page.shape[::-1]))
    return cv2.remap(page, x, y - drop, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _crispness(blurs: list[Array], sample: Array) -> float:
    """Fine detail as a share of coarser detail."""
    plain, soft, softer = (blur.ravel()[sample] for blur in blurs)
    return float(np.abs(plain - soft).sum() / (np.abs(soft - softer).sum() + 1))


def _cut(blurs: list[Array], wanted: Array, sample: Array) -> tuple[Array, int]:
    """The blur and the level at which the page, cut to black and white as by a copier or a fax, comes nearest."""
    trials = [(blur, level) for blur in blurs[:2] for level in range(90, 230, 15)]
    errors = [np.abs(((blur.ravel()[sample] - level) * 5 + 128).clip(0, 255) - wanted).sum() for blur, level in trials]
    return trials[int(np.argmin(errors))]


def _hardened(blur: Array, level: int) -> Array:
    hard = cv2.addWeighted(blur, 5, blur, 0, 128 - 5 * level, dtype=cv2.CV_8U)
    return cv2.GaussianBlur(hard.astype(np.float32), (5, 5), SMOOTHING)


def _imitate(blurs: list[Array], target: Array, sample: Array) -> tuple[Array, Array | None]:
    """A mix of blurs and of ink spread, then a tone curve. They are fitted so that changed print has little say."""
    spread = cv2.GaussianBlur(cv2.multiply(blurs[0], blurs[0], scale=1 / 255), (0, 0), WIDTHS[-1])
    blur, level = _cut(blurs, target.ravel()[sample], sample)
    layers = [*blurs, spread, _hardened(blur, level)]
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
    fickle = None
    if mix[-2] > HARD:
        fickle = (_hardened(blur, level - FICKLE) - _hardened(blur, level + FICKLE)) * np.float32(0.4 * min(mix[-2], 1))
    return cv2.LUT(levels, curve.astype(np.float32)), fickle
