"""Draw an original beside its copy, with what differs boxed and enlarged."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.arrays import Rgb
from esdocimg.comparison.records import HEADLINES, Difference, DiffVerdict
from esdocimg.comparison.result import Comparison
from esdocimg.drawing.results import BACKGROUND, BOX_COLORS, COLORS, INK, draw_box, draw_legend
from esdocimg.structure import Box

PANEL, MARGIN, HEADER, LABEL = 1000, 28, 84, 44
CLOSE_UP = 130
"""The height of a row of enlargements."""
MOST_CLOSE_UPS = 8


class Pane(NamedTuple):
    """A page of an original or of its copy, as it is shown."""

    role: Literal["original", "copy"]
    page: int | None
    image: Rgb
    boxes: tuple[Box | None, ...] = ()
    """For each difference, where the image shows it, or None if it lies on another page."""

    @property
    def label(self) -> str:
        return self.role.capitalize() + (f", page {self.page}" if self.page else "")


def draw_comparison(found: Comparison) -> Image.Image:
    """The boxes are numbered in the order of `differences`."""
    ours, theirs = found.colours or (found.pair.page, found.pair.picture)
    boxes = tuple(each.box for each in found.differences)
    panes = Pane("original", None, ours, boxes), Pane("copy", None, theirs, boxes)
    return draw_panes(panes, found.verdict, found.differences)


def draw_panes(panes: Sequence[Pane], verdict: DiffVerdict, differences: Sequence[Difference]) -> Image.Image:
    """The panes side by side under a verdict's headline, and below them the first changes, enlarged."""
    pages = [Image.fromarray(pane.image).convert("RGB") for pane in panes]
    panels = [_panel(page) for page in pages]
    changes = [at for at, each in enumerate(differences) if each.kind == "changed"][:MOST_CLOSE_UPS]
    bottom = HEADER + LABEL + max(panel.height for panel in panels) + MARGIN
    width = max(sum(panel.width + MARGIN for panel in panels) + MARGIN, PANEL)
    sheet = Image.new("RGB", (width, bottom + LABEL + len(changes) * (CLOSE_UP + MARGIN // 2)), BACKGROUND)
    draw, left = ImageDraw.Draw(sheet), MARGIN
    draw.rectangle((0, 0, width, HEADER), COLORS.get(verdict, BOX_COLORS["changed"]))
    draw.text((MARGIN, HEADER / 2), HEADLINES[verdict], "white", ImageFont.load_default(32), anchor="lm")
    draw_legend(sheet, MARGIN, bottom)
    for pane, page, panel in zip(panes, pages, panels, strict=True):
        for at, box in enumerate(pane.boxes):
            if box:
                draw_box(panel, at + 1, Difference(differences[at].kind, box))
            if box and at in changes:
                top = bottom + MARGIN + changes.index(at) * (CLOSE_UP + MARGIN // 2)
                sheet.paste(_close_up(page, at + 1, box, panel.width), (left, top))
        draw.text((left, HEADER + LABEL / 2), pane.label, INK, ImageFont.load_default(22), anchor="lm")
        sheet.paste(panel, (left, HEADER + LABEL))
        left += panel.width + MARGIN
    return sheet


def jpeg(picture: Image.Image) -> bytes:
    picture.save(content := io.BytesIO(), "JPEG", quality=60, optimize=True)
    return content.getvalue()


def _panel(page: Image.Image) -> Image.Image:
    scale = 1.2 * PANEL / max(page.size)
    return page.resize(
        (max(round(page.width * scale), 1), max(round(page.height * scale), 1)), Image.Resampling.LANCZOS
    )


def _close_up(page: Image.Image, number: int, place: Box, width: int) -> Image.Image:
    box = np.array(place).reshape(2, 2) * page.size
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
