from collections import Counter
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from esdocimg.features.lines import read_lines
from esdocimg.features.pictorial import binarize, profiles, skew
from esdocimg.features.plot import plot_strings
from esdocimg.features.ridges import find_ridges
from esdocimg.features.strings import line_grams, page_strings, picture_strings, profile_grams
from esdocimg.features.symbols import DEFAULT_NGRAM, grams

WIDTH, HEIGHT, LINES = 1000, 1200, 24
PAGES = range(5)


@cache
def page(seed, size=22, pitch=40):
    rng = np.random.default_rng(seed)
    sheet = Image.new("L", (WIDTH * 2, HEIGHT * 2), 255)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(2 * size)
    for row in range(LINES):
        words = ["".join(rng.choice(list("aabcdeeefghiiklmnooprsttuy"), rng.integers(2, 9))) for _ in range(60)]
        text = " ".join(words)[: rng.integers(1300, 1700) // size]
        pen.text((160, 2 * (100 + row * pitch + rng.integers(pitch // 5))), text, font=font)
    return np.asarray(sheet.reduce(2))


@cache
def drawing(seed):
    """Boxes under a heading."""
    rng, sheet = np.random.default_rng(seed), page(seed).copy()
    sheet[180:] = 255
    for x, y, width, height in rng.integers((60, 200, 20, 20), (700, 900, 240, 240), (25, 4)).tolist():
        cv2.rectangle(sheet, (x, y, width, height), 0, 3)
    return sheet


@cache
def stored(seed):
    return page_strings(page(seed))


def gram_set(strings):
    return {gram for string in strings for gram in grams(string, DEFAULT_NGRAM)}


def assert_tells_page_0(asked, kept=lambda seed: stored(seed).lines):
    held = [gram_set(kept(seed)) for seed in PAGES]
    holders = Counter(gram for page_grams in held for gram in page_grams.intersection(asked))
    right, *wrong = (sum(holders[gram] == 1 for gram in page_grams) for page_grams in held)
    assert right >= max(5, 2 * max(wrong))


def everything_asked(picture):
    return [gram for turn in line_grams(picture, DEFAULT_NGRAM) for gram in turn]


def turned(grey, degrees, ground=255):
    return np.asarray(Image.fromarray(grey).rotate(-degrees, Image.Resampling.BICUBIC, True, fillcolor=ground))


def tilted(grey, ground=255):
    corners = np.float32([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]])
    seen = np.float32([[260, 130], [1230, 220], [1330, 1480], [90, 1380]])
    return cv2.warpPerspective(grey, cv2.getPerspectiveTransform(corners, seen), (1450, 1600), borderValue=ground)


def bent(grey):
    y, x = np.indices(grey.shape, np.float32)
    return cv2.remap(grey, x, y + 20 * np.sin(x / 170), cv2.INTER_LINEAR, borderValue=255)


def shadowed(grey):
    y, x = np.indices(grey.shape)
    light = cv2.blur(np.where(x + y / 2 < 800, 0.3, 0.9), (15, 15)) * (1 - y / 4000)
    return (grey * light + np.random.default_rng(0).normal(8, 3, grey.shape)).clip(0, 255).astype(np.uint8)


def ruled(grey):
    grey = grey.copy()
    grey[95::40], grey[:, 70::430] = 0, 0
    return grey


CAPTURES = {
    "upside down": lambda grey: np.rot90(grey, 2),
    "sideways": np.rot90,
    "askew": lambda grey: turned(grey, 37),
    "tilted": tilted,
    "bent": bent,
    "shadowed": shadowed,
    "ruled": ruled,
    "negative": lambda grey: 255 - grey,
    "half negative": lambda grey: np.vstack([255 - grey[:600], grey[600:]]),
    "binary": lambda grey: np.where(cv2.resize(grey, None, fx=1.5, fy=1.5) > 150, 255, 0).astype(np.uint8),
    "small": lambda grey: cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "three half lines": lambda grey: grey[295:425, 200:650],
    "close up": lambda grey: cv2.resize(grey[290:550, 200:650], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC),
}


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_picture_asks_for_the_grams_of_its_page(capture):
    assert_tells_page_0(everything_asked(CAPTURES[capture](page(0))))


@pytest.mark.parametrize("capture", ["upside down", "sideways", "askew", "negative", "half negative", "shadowed"])
def test_a_badly_stored_page_is_found(capture):
    kept = page_strings(CAPTURES[capture](page(0))).lines
    assert_tells_page_0(everything_asked(page(0)[200:600]), lambda seed: stored(seed).lines if seed else kept)


def test_each_line_gives_one_string_whose_length_does_not_depend_on_the_scale():
    assert len(stored(0).lines) == LINES
    larger = page_strings(cv2.resize(page(0), None, fx=1.6, fy=1.6, interpolation=cv2.INTER_CUBIC))
    assert len("".join(larger.lines)) == pytest.approx(len("".join(stored(0).lines)), rel=0.15)


def test_a_line_is_measured_by_its_own_size():
    both = np.vstack([page(0, 18)[:500], page(1, 36, 70)[:700]])
    lines = read_lines(both, find_ridges(both))
    upper = lines.points[lines.starts, 1] < 500
    assert np.median(lines.sizes[~upper]) / np.median(lines.sizes[upper]) == pytest.approx(2, rel=0.12)


def test_vertical_text_beside_horizontal_text_is_kept():
    mixed = np.vstack([page(1)[:700], np.rot90(page(0)[:WIDTH], -1)[:600]])
    kept = page_strings(mixed).lines
    for seed in (0, 1):
        assert len(gram_set(kept) & set(everything_asked(page(seed)))) > 30


def test_rules_are_not_text():
    assert page_strings(ruled(np.full((HEIGHT, WIDTH), 255, np.uint8))[:, 100:480]).lines == ()


def test_rounds_are_few_small_and_without_repeats():
    rounds = list(line_grams(page(0), 8))
    assert [len(turn) for turn in rounds] == [1000] * 4
    assert len(set(rounds[0] + rounds[2])) == 2000
    assert {len(gram) for turn in rounds for gram in turn} == {8}
    own = {gram for line in stored(0).lines for gram in grams(line, 8)}
    assert len(own & set(rounds[0])) > len(own & set(rounds[2]))


def test_profiles_count_the_ink_under_uneven_light():
    grey = np.tile(np.linspace(90, 250, 400), (300, 1))
    grey[100:104, 50:350] /= 3
    rows, columns = profiles(grey.astype(np.uint8), 0)
    assert rows.tolist() == [0] * 100 + [300] * 4 + [0] * 196
    assert columns.tolist() == [0] * 50 + [4] * 300 + [0] * 50
    assert not binarize(np.full((50, 50), 40, np.uint8)).any()


@pytest.mark.parametrize("degrees", [-4, 0, 2.5, 93])
def test_skew_is_measured(degrees):
    assert skew(find_ridges(turned(page(0), degrees))) == pytest.approx((degrees + 45) % 90 - 45, abs=0.2)


@pytest.mark.parametrize("quarters", range(4))
def test_the_pictorial_pair_survives_a_desk_and_any_turn(quarters):
    asked = profile_grams(np.rot90(tilted(drawing(0), ground=60), quarters), DEFAULT_NGRAM)
    assert_tells_page_0(asked, lambda seed: page_strings(drawing(seed))[1:])


@pytest.mark.parametrize("sheet", [page, drawing])
def test_the_pictorial_pair_survives_a_slight_change_of_size(sheet):
    asked = profile_grams(cv2.resize(sheet(0), None, fx=1.17, fy=1.17, interpolation=cv2.INTER_CUBIC), DEFAULT_NGRAM)
    assert_tells_page_0(asked, lambda seed: page_strings(sheet(seed))[1:])


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 900), (900, 3), (17, 17), (16, 5000), (40, 40_000), (300, 300)])
@pytest.mark.parametrize("noisy", [False, True])
def test_blank_tiny_and_thin_pictures_do_not_fail(shape, noisy):
    grey = np.random.default_rng(0).integers(0, 256, shape, np.uint8) if noisy else np.full(shape, 255, np.uint8)
    found = [*picture_strings(grey).lines, *page_strings(grey)[1:], *everything_asked(grey), *profile_grams(grey, 4)]
    assert set("".join(found)) <= set("0123456789:;<=>?" if noisy else "")
    assert plot_strings(np.dstack([grey] * 3)).shape[2] == 3


def test_the_plot_marks_the_lines_on_the_page():
    plot = plot_strings(np.dstack([page(0)] * 3))
    coloured = np.ptp(plot, axis=2) > 60
    on_page = coloured[:1500, 200:800].any(axis=1)
    assert np.count_nonzero(np.diff(on_page)) == 2 * LINES
    assert coloured[:, 1300:].sum() > 5000
