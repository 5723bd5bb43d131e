"""Draw a search's answer."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.arrays import Array, Rgb
from esdocimg.comparison.records import KINDS, Corners, Difference, in_a_sentence
from esdocimg.search.records import Hit, SearchResult

PANEL = 900
MARGIN = 32
HEADER = 84
OVERHANG = 0.3
"""How much of an outline beyond the page's edges is shown, as a fraction of the page."""
BACKGROUND, INK = "#e9ecef", "#212529"
BOX_COLORS = {"changed": "#d1242f", "added": "#1565d8", "unclear": "#b76e00"}
FOOTER, LINE, MOST_LINES = 64, 32, 8
COLORS = {"same": "#12914b", "marked": "#12914b", "unsure": BOX_COLORS["unclear"], "changed": BOX_COLORS["changed"]}
"""By comparison."""
NEUTRAL = "#6b7280"


def draw_result(picture: Rgb, result: SearchResult, page: Rgb | None) -> Image.Image:
    """The picture beside its best page. A dot marks the same corner of the picture and of its outline."""
    hit = result.hits[0] if result.hits else None
    color = COLORS.get(hit.comparison or "", NEUTRAL) if hit and not result.ambiguous else NEUTRAL
    corners = hit.corners if hit else None
    checked = hit if hit and hit.comparison else None
    panels = [_panel(picture, corners and ((0, 0), (1, 0), (1, 1), (0, 1)), color)]
    if page is not None:
        panels.append(_panel(page, corners, color, checked.differences if checked else ()))
    lines = _remarks(checked) if checked else []
    width = max(PANEL, sum(panel.width for panel in panels))
    height = max(panel.height for panel in panels)
    sheet = Image.new("RGB", (width, HEADER + height + FOOTER * bool(checked) + LINE * len(lines)), BACKGROUND)
    left = 0
    for panel in panels:
        sheet.paste(panel, (left, HEADER + (height - panel.height) // 2))
        left += panel.width
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((0, 0, width, HEADER), color)
    draw.text((MARGIN, HEADER / 2), _caption(result), "white", ImageFont.load_default(32), anchor="lm")
    if checked:
        for row, line in enumerate(lines):
            draw.text((MARGIN, HEADER + height + row * LINE), line, INK, ImageFont.load_default(22))
        draw_legend(sheet, MARGIN, sheet.height - FOOTER // 2)
    return sheet


def _remarks(hit: Hit) -> list[str]:
    """Pillow's own font has little beyond ASCII, so words in other letters are left out."""
    worded = (
        (number, each.wording(40).replace("→", "->"))
        for number, each in enumerate(hit.differences, 1)
        if each.kind == "changed"
    )
    changes = [f"{number}: {words}" for number, words in worded if words and words.isascii() and words.isprintable()]
    return [
        in_a_sentence(hit.comparison or "same", hit.reason, hit.checked),
        *filter(None, [hit.advice]),
        *changes[:MOST_LINES],
    ]


def draw_box(image: Image.Image, number: int, difference: Difference) -> None:
    left, top, right, bottom = (np.array(difference.box) * np.tile(image.size, 2) + (-3, -3, 3, 3)).tolist()
    color, draw = BOX_COLORS[difference.kind], ImageDraw.Draw(image)
    draw.rounded_rectangle((left, top, right, bottom), 4, outline=color, width=2)
    place = max(left - 14, 12), max(top - 8, 12)
    draw.circle(place, 11, color)
    draw.text(place, str(number), "white", ImageFont.load_default(15), anchor="mm")


def draw_legend(image: Image.Image, left: int, middle: int) -> None:
    draw = ImageDraw.Draw(image)
    for kind, meaning in KINDS.items():
        draw.rectangle((left, middle - 9, left + 18, middle + 9), outline=BOX_COLORS[kind], width=3)
        draw.text((left + 28, middle), meaning, INK, ImageFont.load_default(22), anchor="lm")
        left += 230


def _caption(result: SearchResult) -> str:
    if not result.hits:
        return "Nothing to go on" if result.reason else "Not found"
    hit = result.hits[0]
    name = Path(hit.path).name
    # Pillow's own font has little beyond ASCII.
    page = f"page {hit.page} of {name}" if name.isascii() and name.isprintable() else f"page {hit.page}"
    if result.ambiguous:
        return f"Ambiguous. One of several is {page}"
    if hit.verdict == "similar" and not hit.rewrapped:
        return f"Another document on the form of {page}" if hit.reason else f"Found, but it differs: {page}"
    found = "Found, but not all checked:" if hit.comparison == "unsure" else "Found:"
    lead = {"match": found, "similar": "In other lines on", "unconfirmed": "Not found. The nearest is"}
    return f"{lead[hit.verdict]} {page}"


def _panel(picture: Rgb, corners: Corners | None, color: str, differences: Sequence[Difference] = ()) -> Image.Image:
    """The picture with an outline on it, given in fractions of it, and room for what sticks out."""
    size = np.array(picture.shape[1::-1])
    shown: Array = np.clip([(0, 0), (1, 1), *(corners or ())], -OVERHANG, 1 + OVERHANG) * size
    low, extent = shown.min(axis=0), np.ptp(shown, axis=0)
    scale = PANEL / extent.max()
    origin = MARGIN - low * scale
    panel = Image.new("RGB", _whole(extent * scale + 2 * MARGIN), BACKGROUND)
    image = Image.fromarray(picture).resize(_whole(size * scale), Image.Resampling.LANCZOS)
    for number, difference in enumerate(differences, 1):
        draw_box(image, number, difference)
    panel.paste(image, _whole(origin))
    if corners:
        points = [tuple(origin + np.array(corner) * size * scale) for corner in corners]
        draw = ImageDraw.Draw(panel)
        draw.line([*points, *points[:2]], color, width=5, joint="curve")
        draw.circle(points[0], 12, color, "white", width=2)
    return panel


def _whole(pair: Array) -> tuple[int, int]:
    return max(1, round(pair[0])), max(1, round(pair[1]))
