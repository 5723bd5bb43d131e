"""Draw an original beside its copy, with what differs boxed and enlarged."""

from __future__ import annotations

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.arrays import Rgb
from esdocimg.comparison.records import HEADLINES, Difference, DiffVerdict
from esdocimg.comparison.result import Comparison
from esdocimg.drawing.results import BACKGROUND, BOX_COLORS, COLORS, INK, draw_box, draw_legend

PANEL, MARGIN, HEADER, LABEL = 1000, 28, 84, 44
CLOSE_UP = 130
"""The height of a row of enlargements."""
MOST_CLOSE_UPS = 8


def draw_comparison(found: Comparison) -> Image.Image:
    """The boxes are numbered in the order of `differences`."""
    pages, differences = (
        [Image.fromarray(page) for page in found.colours or (found.pair.page, found.pair.picture)],
        found.differences,
    )
    changes = [(number, each) for number, each in enumerate(differences, 1) if each.kind == "changed"][:MOST_CLOSE_UPS]
    panels = [_panel(page) for page in pages]
    for panel in panels:
        for number, difference in enumerate(differences, 1):
            draw_box(panel, number, difference)
    sheet = _sheet(panels, found.verdict, LABEL + len(changes) * (CLOSE_UP + MARGIN // 2))
    top = HEADER + LABEL + panels[0].height + MARGIN
    draw_legend(sheet, MARGIN, top)
    for row, (number, difference) in enumerate(changes):
        for column, page in enumerate(pages):
            close_up = _close_up(page, number, difference, panels[0].width)
            sheet.paste(close_up, (MARGIN + column * (close_up.width + MARGIN), top + MARGIN + row * (CLOSE_UP + 14)))
    return sheet


def draw_strangers(original: Rgb, copy: Rgb) -> Image.Image:
    return _sheet([_panel(Image.fromarray(page)) for page in (original, copy)], "different", 0)


def jpeg(picture: Image.Image) -> bytes:
    picture.save(content := io.BytesIO(), "JPEG", quality=60, optimize=True)
    return content.getvalue()


def _panel(page: Image.Image) -> Image.Image:
    scale = 1.2 * PANEL / max(page.size)
    return page.resize(
        (max(round(page.width * scale), 1), max(round(page.height * scale), 1)), Image.Resampling.LANCZOS
    )


def _sheet(panels: list[Image.Image], verdict: DiffVerdict, room_below: int) -> Image.Image:
    width = max(sum(panel.width for panel in panels) + 3 * MARGIN, PANEL)
    height = HEADER + LABEL + max(panel.height for panel in panels) + MARGIN + room_below
    sheet = Image.new("RGB", (width, height), BACKGROUND)
    draw, left = ImageDraw.Draw(sheet), MARGIN
    draw.rectangle((0, 0, width, HEADER), COLORS.get(verdict, BOX_COLORS["changed"]))
    draw.text((MARGIN, HEADER / 2), HEADLINES[verdict], "white", ImageFont.load_default(32), anchor="lm")
    for panel, label in zip(panels, ("Original", "Copy"), strict=True):
        draw.text((left, HEADER + LABEL / 2), label, INK, ImageFont.load_default(22), anchor="lm")
        sheet.paste(panel, (left, HEADER + LABEL))
        left += panel.width + MARGIN
    return sheet


def _close_up(page: Image.Image, number: int, difference: Difference, width: int) -> Image.Image:
    box = np.array(difference.box).reshape(2, 2) * page.size
    zoom = min(4 * PANEL / max(page.size), *(0.8 * np.array((width, CLOSE_UP)) / (box[1] - box[0] + 1)))
    extent = np.array((width, CLOSE_UP)) / zoom
    corner = box.mean(axis=0) - extent / 2
    window = (*corner.tolist(), *(corner + extent).tolist())
    close_up = page.transform(
        (width, CLOSE_UP), Image.Transform.EXTENT, window, Image.Resampling.BICUBIC, fillcolor="white"
    )
    inside = ((box - corner) * zoom + ((-8,), (8,))) / close_up.size
    draw_box(close_up, number, Difference("changed", tuple(inside.ravel().tolist())))
    return close_up
