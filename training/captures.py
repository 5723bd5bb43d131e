"""Simulated printing, scanning and photographing, with the exact map from the picture back to the page."""

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey

Rng = np.random.Generator


def waves(shape: tuple[int, ...], cells: int, rng: Rng) -> Array:
    """A smooth random field of unit spread, with about `cells` swells across."""
    coarse = rng.standard_normal((cells + 1, cells + 1), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def creases(shape: tuple[int, ...], count: int, rng: Rng) -> Array:
    """A field of about unit spread made of flat facets, like the height of crumpled paper."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    x, y = (x / max(shape)).astype(np.float32), (y / max(shape)).astype(np.float32)
    field = np.zeros(shape[:2], np.float32)
    for _ in range(count):
        angle = rng.uniform(0, np.pi)
        across = (x - rng.random()) * float(np.cos(angle)) + (y - rng.random()) * float(np.sin(angle))
        field += np.minimum(np.abs(across) / rng.uniform(0.02, 0.2), 1) * rng.normal()
    return (field - field.mean()) / (field.std() + 1e-6)


def pen_marks(sheet: Array, count: int, reach: float, rng: Rng) -> None:
    """Draw loops, zigzags, underlinings and highlighter on a sheet of reflectances, in place."""
    ink = np.zeros(sheet.shape, np.uint8)
    for _ in range(count):
        start = rng.uniform(0, 1, 2) * sheet.shape[::-1]
        steps = rng.normal(0, reach * rng.uniform(0.3, 1.5), (rng.integers(2, 14), 2)) + np.array(
            [reach * rng.random(), 0]
        )
        path = (start + np.cumsum(steps, axis=0)).astype(np.float32)
        if rng.random() < 0.6:
            path = cv2.resize(path, (2, 8 * len(path)), interpolation=cv2.INTER_CUBIC)
        width = max(1, round(reach * rng.uniform(0.04, 0.14)))
        cv2.polylines(ink, [path.astype(np.int32)], False, int(rng.uniform(130, 250)), width, cv2.LINE_AA)
    sheet *= 1 - ink.astype(np.float32) / 255
    if rng.random() < 0.4:
        top = int(rng.integers(len(sheet)))
        sheet[top : top + int(reach * rng.uniform(0.5, 1.5))] *= rng.uniform(0.7, 0.95)


def printed(page: Grey, rng: Rng) -> Array:
    """Reflectances from 0 to 1, with strokes made thicker or thinner and the ink not quite black."""
    sheet = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.3, 0.9))
    black = rng.uniform(0, 0.3)
    tones = black + (1 - black) * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.4, 0.8))
    return cv2.LUT(sheet, tones.astype(np.float32))


def view(page_shape: tuple[int, ...], frame: tuple[int, int], zoom: float, hardship: float, rng: Rng) -> Array:
    """For each pixel of a frame (width, height), the page point that it sees through tilt, roll and bends."""
    small = (frame[0] // 4, frame[1] // 4)
    grid = np.stack(np.meshgrid(*(np.linspace(-n / 2, n / 2, m) for n, m in zip(frame, small, strict=True))), axis=-1)
    lean, heading, roll = np.radians(rng.uniform(0, 45) * hardship), rng.uniform(0, 2 * np.pi), rng.normal(0, 0.15)
    down = np.array([np.cos(heading), np.sin(heading)])
    along = grid @ down
    flat = grid + along[..., None] * down * (1 / np.cos(lean) - 1)
    flat /= (1 + np.tan(lean) * along / (1.4 * max(frame)))[..., None]
    flat = flat @ np.array([[np.cos(roll), np.sin(roll)], [-np.sin(roll), np.cos(roll)]])
    for axis in range(2):
        bend = creases(flat.shape, 8, rng) * 0.004 if rng.random() < 0.3 else waves(flat.shape, 3, rng) * 0.008
        flat[..., axis] += bend * hardship * max(frame)
    size = np.array(page_shape[::-1])
    spare = np.maximum(size * 0.9 - np.array(frame) / zoom, 0)
    centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * spare
    return cv2.resize((flat / zoom + centre).astype(np.float32), frame, interpolation=cv2.INTER_LINEAR)


def sensed(light: Array, hardship: float, rng: Rng) -> Grey:
    """Uneven light, shadows, defocus, shake, noise, sharpening, and JPEG or a 1-bit threshold."""
    if rng.random() < 0.12:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.8))
        middle = light.min() + (light.max() - light.min()) * rng.uniform(0.42, 0.8)
        return ((light + 0.02 * rng.standard_normal(light.shape, np.float32) > middle) * 255).astype(np.uint8)
    light = light * (0.8 * np.exp(0.12 * hardship * waves(light.shape, 2, rng)))
    if rng.random() < 0.6 * hardship:
        shadow = cv2.GaussianBlur((waves(light.shape, 3, rng) > 0.4).astype(np.float32), (0, 0), rng.uniform(1, 6))
        light *= 1 - rng.uniform(0.2, 0.55) * shadow
    if rng.random() < 0.4 * hardship:
        facets = np.gradient(creases(light.shape, 14, rng), axis=0)
        light *= 1 + rng.uniform(0.03, 0.1) * np.clip(facets / (facets.std() + 1e-9), -3, 3)
        if rng.random() < 0.6:
            ridges = cv2.Laplacian(cv2.GaussianBlur(creases(light.shape, 20, rng), (0, 0), 1.2), -1)
            light *= 1 + rng.uniform(0.02, 0.07) * np.clip(ridges / (ridges.std() + 1e-9), -5, 3)
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.6 + 0.9 * hardship))
    if rng.random() < 0.3 * hardship:
        light = cv2.blur(light, (int(rng.integers(1, 4)), int(rng.integers(1, 4))))
    light += rng.uniform(0, 0.025) * rng.standard_normal(light.shape, np.float32)
    if rng.random() < 0.3:
        light += rng.uniform(0.3, 1.2) * (light - cv2.GaussianBlur(light, (0, 0), 1.5))
    picture = (light.clip(0, 1) * 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)


def capture(page: Grey, frame: tuple[int, int], zoom: float, hardship: float, rng: Rng) -> tuple[Grey, Array]:
    """A picture of part of a page, `zoom` picture pixels to a page pixel, and the page point under each pixel."""
    sheet = printed(page, rng)
    if rng.random() < 0.5 * hardship:
        pen_marks(sheet, 10, max(page.shape) / 80, rng)
    sheet = cv2.GaussianBlur(sheet, (0, 0), max(0.4 / zoom, 0.1))
    seen = view(page.shape, frame, zoom, hardship, rng)
    light = cv2.remap(sheet, seen, None, cv2.INTER_LINEAR, borderValue=rng.uniform(0.2, 1))
    return sensed(light, hardship, rng), seen
