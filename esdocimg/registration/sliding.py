"""Placing a strip, a screenshot of a line or two, which has too few whole keypoints to fit.

Its ink profile is cross-correlated with those of the page's lines, which gives a place and a zoom. Block matching along
the strip, by normalised cross-correlation, then refines that place and shows whether the print is alike.
"""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.bands import find_bands, read_band
from esdocimg.features.lines import Lines, read_lines
from esdocimg.features.ridges import find_ridges
from esdocimg.features.sizes import scaled
from esdocimg.features.symbols import low_pass
from esdocimg.registration.correspondences import Anchors, to_fractions, transform

STRETCHES = np.geomspace(0.68, 1.25, 52)
"""Profiles are sampled in units of their line's size, which two readings may measure differently by so much."""
LONGEST, SHORTEST = 360, 40
"""The samples of the strip's profile that are used, about six a letter. More would need finer stretches."""
PLACES = 4
"""The peaks of the correlation that are tried."""
BLOCK, REACH, BLUR = 10, 2.5, 0.25
"""A block's width, how far it may move, and the blur that evens out two renderings, in units of the line's size."""
ON_LINE = 0.4
"""A block within so many sizes of the fitted place is an inlier."""
PROMISING, FOUND = 0.6, 0.8
"""The blocks' mean correlation from which a place is refined, and from which the refined place is given."""


def slid_anchors(page: Grey, picture: Grey) -> Anchors | None:
    """Where a level strip lies on a page, at any zoom and in either polarity. The page's lines may run any way."""
    bands = find_bands(picture)
    if not bands:
        return None
    strip = read_band(picture, bands[0])
    best, found = FOUND, None
    for guess in _guesses(read_lines(page, find_ridges(page, 1.5)), strip):
        to_page, score = _refined(page, picture, guess, strip.sizes[0], REACH)
        if score > PROMISING:
            to_page, score = _refined(page, picture, to_page, strip.sizes[0], ON_LINE)
            if score > best:
                best, found = score, to_page
    if found is None:
        return None
    grid = np.stack(np.meshgrid(np.linspace(0, 1, 9), (0, 0.5, 1)), axis=-1).reshape(-1, 2)
    return Anchors(transform(grid * picture.shape[::-1] - 0.5, to_fractions(page.shape[::-1]) @ found), grid)


def _guesses(page: Lines, strip: Lines) -> Iterator[Array]:
    """Maps from the strip's pixels to the page's, at the highest peaks of their profiles' cross-correlation."""
    if min(len(page.profile), len(strip.profile)) < 2 * SHORTEST:
        return
    along, wanted = _evened(page.profile), _evened(strip.profile)
    span = min(len(wanted), LONGEST)
    middle = int(np.convolve(np.abs(strip.profile[::2]), np.ones(span), "valid").argmax()) + span // 2
    reach = int(span / 2 * STRETCHES[-1])
    rates = np.r_[1 / STRETCHES, -1 / STRETCHES]
    offsets = rates[:, None] * np.arange(-reach, reach + 1)
    templates = np.interp(middle + offsets, np.arange(len(wanted)), wanted) * (np.abs(offsets) < span / 2)
    scores = _correlated(along, templates / (np.linalg.norm(templates, axis=1, keepdims=True) + 1e-9))
    peaks, ends = scores.max(axis=0), np.append(page.starts[1:], len(page.profile)) // 2
    strip_step = (strip.points[-1, 0] - strip.points[0, 0]) / (len(wanted) - 1)
    for _ in range(PLACES):
        at = int(peaks.argmax())
        rate = rates[scores[:, at].argmax()]
        peaks[max(at - reach // 4, 0) : at + reach // 4] = -np.inf
        # Lines lie end to end, so the strip may reach over several: go by the one that holds most of it.
        firsts, lasts = np.maximum(page.starts // 2, at - reach), np.minimum(ends - 1, at + reach)
        line = (lasts - firsts).argmax()
        first, last = firsts[line], lasts[line]
        run = page.points[2 * first : 2 * last + 1 : 2] @ (1, 1j)
        step, origin = np.polyfit(np.arange(first, last + 1) - at, run, 1)
        turn = step / (rate * strip_step)
        shift = origin - turn * (strip.points[2 * middle] @ (1, 1j))
        yield np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def _evened(profile: Array) -> Array:
    """Every other sample of a profile, at one contrast throughout, so that bold print does not outvote the rest."""
    smooth = low_pass(profile, 2)[::2]
    power = cv2.blur(smooth[None] ** 2, (SHORTEST, 1))[0]
    return smooth / np.sqrt(np.maximum(power, 0) + 0.1 * power.mean() + 1e-12)


def _correlated(signal: Array, templates: Array) -> Array:
    """For each template, its cross-correlation with the signal, centred on each sample. By overlap-save FFTs."""
    width = templates.shape[1]
    size = 1 << (4 * width).bit_length()
    hop = size - width + 1
    padded = np.pad(signal.astype(np.float32), (width // 2, size))
    pieces = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, size)[: len(signal) : hop])
    products = np.fft.rfft(templates.astype(np.float32), size).conj()[:, None] * pieces
    return np.fft.irfft(products)[..., :hop].reshape(len(templates), -1)[:, : len(signal)]


def _refined(page: Grey, picture: Grey, to_page: Array, size: float, reach: float) -> tuple[Array, float]:
    """The similarity that most of the strip's blocks agree with, by RANSAC, and their mean correlation."""
    zoom = float(np.hypot(*to_page[:2, 0]))
    size *= zoom
    margin, width = int(np.ceil(reach * size)) + 1, round(BLOCK * size)
    if not 2 * width <= zoom * picture.shape[1] <= 2 * max(page.shape):
        return to_page, 0
    strip = scaled(picture, zoom)
    to_picture = np.linalg.inv(to_fractions(picture.shape[::-1])) @ to_fractions(strip.shape[::-1])
    framed = to_page @ to_picture @ np.array([[1, 0, -margin], [0, 1, -margin], [0, 0, 1]])
    frame, flags = [side + 2 * margin for side in strip.shape[::-1]], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    ground = _strokes(cv2.warpAffine(page, framed[:2], frame, flags=flags, borderMode=cv2.BORDER_REPLICATE), size)
    strip = _strokes(strip, size)
    lefts = np.linspace(0, strip.shape[1] - width, strip.shape[1] // width + 1).astype(int)
    blocks = [strip[:, left : left + width] for left in lefts]
    windows = [ground[:, left : left + width + 2 * margin] for left in lefts]
    maps = np.array([cv2.matchTemplate(*pair, cv2.TM_CCORR_NORMED) for pair in zip(windows, blocks, strict=True)])
    weights = np.array([cv2.norm(block) for block in blocks]) + 1e-9
    maps *= np.sign(weights @ (maps.max(axis=(1, 2)) + maps.min(axis=(1, 2))))  # The polarity.
    centres = np.column_stack([lefts + (width - 1) / 2, np.full(len(lefts), (len(strip) - 1) / 2)])
    moved, inked = centres + [_peak(each) for each in maps], weights > 0.3 * weights.max()
    if inked.sum() < 2:
        return to_page, 0
    fit, inliers = cv2.estimateAffinePartial2D(centres[inked], moved[inked], ransacReprojThreshold=ON_LINE * size)
    if fit is None:
        return to_page, 0
    score = np.average(maps[inked].max(axis=(1, 2)) * inliers.ravel(), weights=weights[inked])
    return framed @ np.vstack([fit, (0, 0, 1)]) @ np.linalg.inv(to_picture), float(score)


def _strokes(image: Grey, size: float) -> Array:
    """What changes along each row. All lines of text look alike in the rest."""
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), BLUR * size)
    return smooth - cv2.blur(smooth, (2 * round(2 * size) + 1, 1))


def _peak(scores: Array) -> Array:
    """The (x, y) of the highest score off the rim, to a fraction of a pixel by parabolas."""
    x, y = np.add(cv2.minMaxLoc(scores[1:-1, 1:-1])[3], 1)
    before, top, after = np.array([scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x]]).T
    return np.array([x, y]) + ((after - before) / (2 * np.maximum(2 * top - before - after, 1e-6))).clip(-1, 1)
