"""A close-up is seen from the front by its print alone."""

import cv2
import numpy as np
import pytest

from esdocimg.features.record import Description
from esdocimg.features.spots import page_keypoints
from esdocimg.features.tilt import frontal
from esdocimg.registration.correspondences import transform
from esdocimg.search.cascade import first_view, rounds
from esdocimg.search.picture import QueryPicture
from tests.search import scenes

PAGES = {"prose": scenes.prose(1), "columns": scenes.columns(1), "negative": 255 - scenes.prose(1)}
LEANS = [(0, 0, 0.1), (0.75, 0, 0.2), (0, -0.75, -0.3), (0.55, 0.55, 1.6)]
SIZE, AREA = (760, 480), 250_000


def close_up(page, lean):
    """The middle of a page that is turned by this rotation vector, and the map from the page to the picture."""
    turn = cv2.Rodrigues(np.array(lean, float))[0]
    lens = np.array([[650, 0, SIZE[0] / 2], [0, 650, SIZE[1] / 2], [0, 0, 1]])
    to_picture = lens @ np.column_stack([turn[:, 0], turn[:, 1], (0, 0, 520) - turn[:, :2] @ (520, 700)])
    seen = cv2.warpPerspective(page, to_picture, SIZE, borderMode=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(scenes.shot(seen), cv2.COLOR_RGB2GRAY), to_picture


@pytest.mark.parametrize("lean", LEANS)
@pytest.mark.parametrize("kind", PAGES)
def test_a_square_on_the_page_is_a_square_from_the_front(kind, lean):
    picture, to_picture = close_up(PAGES[kind], lean)
    square = np.array([(400, 580), (640, 580), (640, 820), (400, 820)])
    corners = transform(square, np.linalg.inv(frontal(picture, AREA)[1]) @ to_picture) @ (1, 1j)
    sides = np.roll(corners, -1) - corners
    assert np.abs(np.roll(sides, -1) / sides - 1j).max() < 0.15


def test_the_next_rounds_ask_for_many_more_of_a_steep_close_ups_words():
    spots = page_keypoints(cv2.cvtColor(PAGES["prose"], cv2.COLOR_RGB2GRAY))
    words, (picture, _) = set(Description((), "", "", (), spots, b"", b"").words), close_up(PAGES["prose"], LEANS[3])
    asked = rounds(QueryPicture(picture), first_view(picture), 10, None)
    first, *later = (max(len(words & set(each.asks[0].terms)) for each in next(asked)) for _ in range(3))
    assert max(later) > 3 * max(first, 4)


@pytest.mark.parametrize("shape", [(13, 27_000), (27_000, 13), (30, 30), (700, 500)])
@pytest.mark.parametrize("kind", ["blank", "noise", "hatched"])
def test_any_picture_gives_a_frame_of_bounded_size(shape, kind):
    y, x = np.indices(shape)
    pictures = {"blank": 0 * x, "noise": np.random.default_rng(0).integers(0, 256, shape), "hatched": (x + 2 * y) * 16}
    front, to_picture = frontal(pictures[kind].astype(np.uint8), AREA)
    assert 0 < front.size < 2.2 * AREA
    assert max(front.shape) <= max(*shape, 1000) + 1
    assert np.isfinite(to_picture).all()
