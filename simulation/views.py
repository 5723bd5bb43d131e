"""Grey captures of every difficulty, with the exact map from the picture back to the page. Training draws on them."""

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from simulation.captures import Rng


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


def printed(page: Grey, rng: Rng) -> Array:
    """Reflectances from 0 to 1, with strokes made thicker or thinner and the ink not quite black."""
    sheet = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.3, 0.9))
    black = rng.uniform(0, 0.3)
    tones = black + (1 - black) * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.6, 1.1))
    light = cv2.LUT(sheet, tones.astype(np.float32))
    if rng.random() < 0.3:  # Toner lies unevenly.
        light += (1 - light) * (rng.uniform(0, 0.05) * waves(page.shape, int(len(page) / rng.uniform(2, 6)), rng))
    return light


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
        bend = creases(flat.shape, 8, rng) if rng.random() < 0.4 else waves(flat.shape, 3, rng)
        flat[..., axis] += 0.008 * bend * hardship * max(frame)
    if rng.random() < 0.5 * hardship:  # Crumples: small facets that lean every way.
        corners = rng.normal(0, rng.uniform(0.5, 3), (*rng.integers(6, 16, 2), 2))
        flat += zoom * max(page_shape) / 576 * cv2.resize(corners, small)
    size = np.array(page_shape[::-1])
    spare = np.maximum(size * 0.9 - np.array(frame) / zoom, 0)
    centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * spare
    return cv2.resize((flat / zoom + centre).astype(np.float32), frame, interpolation=cv2.INTER_LINEAR)


def lit(light: Array, hardship: float, rng: Rng) -> Array:
    """Uneven light, hard shadows, the facets and ridges of creases, glare, and a washed-out or overexposed screen."""
    light = light * (0.8 * np.exp(0.12 * hardship * waves(light.shape, 2, rng)))
    if rng.random() < 0.5 * hardship:
        shadow = cv2.GaussianBlur((waves(light.shape, 3, rng) > 0.4).astype(np.float32), (0, 0), rng.uniform(1, 5))
        light *= 1 - rng.uniform(0.2, 0.75) * shadow
    if rng.random() < 0.5 * hardship:
        height = creases(light.shape, 10, rng)
        facets = np.gradient(height, axis=0)
        light *= 1 + rng.uniform(0.03, 0.12) * np.clip(facets / (facets.std() + 1e-9), -3, 3)
        ridges = cv2.Laplacian(cv2.GaussianBlur(height, (0, 0), 1.2), -1)
        light *= 1 + rng.uniform(0, 0.07) * np.clip(ridges / (ridges.std() + 1e-9), -6, 3)
    if rng.random() < 0.25 * hardship:
        light += (0.95 - light) * (waves(light.shape, 3, rng) * rng.uniform(0.3, 0.9)).clip(0, 1)
    if rng.random() < 0.3 * hardship:
        veil = rng.uniform(0.2, 0.8)
        light = (1 - veil) * light + veil * float(light.max())
    return light


def sensed(light: Array, hardship: float, rng: Rng) -> Grey:
    """Defocus, shake, overexposure, noise, sharpening and JPEG."""
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.9 + 0.7 * hardship))
    if rng.random() < 0.04 + 0.14 * hardship:
        far = (waves(light.shape, 1, rng) * 2).clip(0, 1)
        light += far * (cv2.GaussianBlur(light, (0, 0), np.exp(rng.uniform(0.2, 2))) - light)
    if rng.random() < 0.3 * hardship:
        light = cv2.blur(light, (int(rng.choice([1, 3, 5])), int(rng.choice([1, 1, 3]))))
    if rng.random() < 0.15:
        light = light * (rng.uniform(1, 1.25 + 0.5 * hardship) / float(np.percentile(light[::8, ::8], 90) + 0.05))
    noise = rng.uniform(0, 0.025) * rng.standard_normal(light.shape, np.float32)
    light += 2 * cv2.GaussianBlur(noise, (0, 0), 1) if rng.random() < 0.25 else noise
    if rng.random() < 0.3:
        light += rng.uniform(0.3, 1.5) * (light - cv2.GaussianBlur(light, (0, 0), 1.5))
    picture = (light.clip(0, 1) * 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60 - 30 * hardship, 95))])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)


def thresholded(light: Array, rng: Rng) -> Grey:
    """A 1-bit scan, or a fax with half as many rows."""
    size = light.shape[::-1]
    if rng.random() < 0.25:
        light = cv2.resize(light, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.9))
    middle = light.min() + (light.max() - light.min()) * rng.uniform(0.45, 0.8)
    white = light + 0.02 * rng.standard_normal(light.shape, np.float32) > middle
    dust = (rng.random(light.shape, np.float32) < rng.choice([0, 1e-4, 3e-4])).view(np.uint8)
    white &= cv2.dilate(dust, np.ones((2, 2), np.uint8)) == 0
    return cv2.resize((white * 255).astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)


def developed(light: Array, hardship: float, rng: Rng) -> Grey:
    """What a sensor of any kind makes of reflectances."""
    if rng.random() < 0.22 * (1 - hardship) ** 3:
        return thresholded(light, rng)
    return sensed(lit(light, hardship, rng), hardship, rng)


def capture(page: Grey, frame: tuple[int, int], zoom: float, hardship: float, rng: Rng) -> tuple[Grey, Array]:
    """A picture of part of a page, `zoom` picture pixels to a page pixel, and the page point under each pixel.

    `hardship` goes from 0, a flatbed scanner, to 1, a careless photograph of creased paper.
    """
    sheet = cv2.GaussianBlur(printed(page, rng), (0, 0), max(0.35 / zoom, 0.1))
    seen = view(page.shape, frame, zoom, hardship, rng)
    light = cv2.remap(sheet, seen, None, cv2.INTER_LINEAR, borderValue=rng.uniform(0.2, 1))
    return developed(light, hardship, rng), seen
