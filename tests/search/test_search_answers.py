"""Finding pages, and refusing to, from pictures of many kinds."""

import cv2
import numpy as np
import pytest

from esdocimg.features.page import describe
from esdocimg.registration.sliding import slid_anchors
from esdocimg.search.pipeline import search
from esdocimg.stores.protocol import Scope
from tests.search import scenes
from tests.search.scenes import artwork, columns, desk, invoice, laid, photo, prose, scan, shot, slide, small, stored

NUMBERS = [482913, 482967, 507124, 731650, 118204, 960377, 245581]
PAGES = {
    "prose": prose(1),
    "other prose": prose(2),
    "copied": prose(3),
    "its copy": prose(3),
    "columns": columns(1),
    "other columns": columns(2),
    "light on dark": prose(4, ink="#e8e8e8", paper="#202428"),
    "faded": prose(5, ink="#cfcfcf", paper="#ebebeb"),
    "slide": slide(1),
    "other slide": slide(2),
    "half a slide": slide(3, bullets=2),
    "receipt": prose(6, size=19, shape=(420, 3800)),
    "artwork": artwork(1),
    "other artwork": artwork(2),
    "small type": prose(7, size=11),
    "large type": prose(8, size=130),
    "stored sideways": np.rot90(scan(prose(9), degrees=-6)),
    "stored photo": photo(prose(10)),
    "blank": np.full((1450, 1100, 3), 255, np.uint8),
    **{f"invoice {number}": invoice(number) for number in NUMBERS},
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with stored(tmp_path_factory.mktemp("matching") / "store", PAGES) as store:
        yield store


def first(store, picture, **options):
    hit = search(store, np.ascontiguousarray(picture), **options).hits[0]
    return hit.path[1:], hit.verdict


def turned(page, degrees):
    height, width = page.shape[:2]
    return cv2.warpAffine(page, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1.5), (width, height))


def book():
    spread = np.hstack([scenes.curved(prose(77)[:, ::-1])[:, ::-1], scenes.curved(PAGES["prose"])])
    return shot(laid(spread, [(0.3, 0.2), (0.83, 0.33), (0.8, 0.86), (0.17, 0.66)], desk((1800, 1350))))


def projected():
    room = np.full((1200, 1600, 3), 45, np.uint8)
    washed_out = (PAGES["slide"] * 0.55 + 95).astype(np.uint8)
    return shot(laid(washed_out, [(0.3, 0.2), (0.82, 0.12), (0.84, 0.6), (0.3, 0.55)], room), blur=1.1)


def in_a_video():
    frame = laid(PAGES["slide"], [(0.03, 0.1), (0.7, 0.1), (0.7, 0.77), (0.03, 0.77)], small(artwork(5)[:788], 640))
    return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 45])[1], cv2.IMREAD_COLOR)


FOUND = {
    "photo": ("prose", lambda: photo(PAGES["prose"])),
    "upside down": ("prose", lambda: np.rot90(photo(PAGES["prose"]), 2)),
    "diagonal close-up": ("prose", lambda: shot(turned(PAGES["prose"], 40)[400:1000, 150:950])),
    "negative": ("prose", lambda: 255 - scan(PAGES["prose"])),
    "640 pixels": ("prose", lambda: small(photo(PAGES["prose"]), 640)),
    "book on a cluttered desk": ("prose", book),
    "vertical writing": ("columns", lambda: photo(PAGES["columns"])),
    "a few columns": ("columns", lambda: scan(PAGES["columns"])[300:900, 700:1000]),
    "light on dark": ("light on dark", lambda: photo(PAGES["light on dark"])[500:1000, 200:900]),
    "faded original": ("faded", lambda: photo(prose(5))),
    "faded picture": ("prose", lambda: (scan(PAGES["prose"]) * 0.12 + 200).astype(np.uint8)),
    "projector": ("slide", projected),
    "video frame": ("slide", in_a_video),
    "long receipt": ("receipt", lambda: scan(PAGES["receipt"], degrees=0.3)),
    "part of a receipt": ("receipt", lambda: photo(PAGES["receipt"][2000:2600], side=1200)),
    "no text": ("artwork", lambda: photo(PAGES["artwork"])),
    "no text, turned and cropped": ("artwork", lambda: shot(turned(PAGES["artwork"], 33))),
    "small type": ("small type", lambda: photo(PAGES["small type"][300:650, 100:650])),
    "large type": ("large type", lambda: photo(PAGES["large type"])),
    "stored sideways and skewed": ("stored sideways", lambda: photo(prose(9))),
    "stored as a photo": ("stored photo", lambda: scan(prose(10))[500:1100, 200:1100]),
    "one invoice of a series": ("invoice 482967", lambda: photo(PAGES["invoice 482967"])),
    "stamped and signed": ("invoice 507124", lambda: scan(scenes.signed(PAGES["invoice 507124"]))),
    "folded": ("invoice 118204", lambda: photo(scenes.folded(PAGES["invoice 118204"])[0])),
}


@pytest.mark.parametrize("case", FOUND)
def test_the_page_is_confirmed(library, case):
    name, picture = FOUND[case]
    assert first(library, picture()) == (name, "match")


SIMILAR = {
    "another number": ("invoice", lambda: scan(invoice(482541))),
    "another amount": ("invoice", lambda: scan(invoice(731650, total="7,284.50"))),
    "another number in 640 pixels": ("invoice", lambda: small(scan(invoice(482541)), 640)),
    "the empty form": ("invoice", lambda: scan(invoice(0, filled=False))),
    "a slide partly revealed": ("slide", lambda: photo(slide(1, bullets=3))),
    "a slide with one more line": ("half a slide", lambda: photo(slide(3, bullets=3))),
}


@pytest.mark.parametrize("case", SIMILAR)
def test_other_printed_content_is_only_similar(library, case):
    name, picture = SIMILAR[case]
    found, verdict = first(library, picture())
    assert found.startswith(name)
    assert verdict == "similar"


def test_a_filled_form_does_not_match_the_empty_one(tmp_path):
    with stored(tmp_path / "store", {"empty": invoice(0, filled=False)}) as store:
        assert first(store, scan(invoice(482541))) == ("empty", "similar")


def test_each_step_of_a_slide_that_builds_up_is_confirmed(tmp_path):
    steps = {f"{bullets} lines": slide(1, bullets) for bullets in (3, 4, 5)}
    with stored(tmp_path / "store", steps) as store:
        assert [first(store, photo(page)) for page in steps.values()] == [(name, "match") for name in steps]


def test_slides_that_grey_out_other_lines_are_told_apart(tmp_path):
    slides = {f"at {row}": scenes.agenda(row) for row in (None, 1, 4, 6)}
    with stored(tmp_path / "store", slides) as store:
        for name, page in slides.items():
            assert [hit.path[1:] for hit in search(store, photo(page)).hits if hit.verdict == "match"] == [name]
        assert first(store, photo(scenes.agenda(3)))[1] == "similar"


def test_a_page_that_is_an_inset_of_another_is_not_the_answer(tmp_path):
    inset, page = artwork(1), prose(1).copy()
    page[500:820, 300:748] = cv2.resize(inset, (448, 320), interpolation=cv2.INTER_AREA)
    with stored(tmp_path / "store", {"inset": inset, "page": page}) as store:
        assert [hit.path for hit in search(store, scan(page)).hits if hit.verdict == "match"] == ["/page"]
        assert first(store, scan(inset)) == ("inset", "match")


def test_chance_pairs_do_not_bend_a_flat_sheet(tmp_path):
    pages = {f"contents {seed}": scenes.contents(seed) for seed in range(6)}
    with stored(tmp_path / "store", pages) as store:
        assert [first(store, photo(page)) for page in pages.values()] == [(name, "match") for name in pages]


@pytest.mark.parametrize("page", [prose(50), columns(50), slide(50), artwork(50)], ids=range(4))
def test_an_absent_page_is_unconfirmed(library, page):
    assert {hit.verdict for hit in search(library, photo(page, side=1200)).hits} <= {"unconfirmed"}


def test_corners_recover_a_known_view(library):
    corners = np.float32([(0.2, 0.3), (0.75, 0.26), (0.8, 0.55), (0.17, 0.6)])
    frame = np.float32([(0, 0), (1000, 0), (1000, 700), (0, 700)])
    matrix = cv2.getPerspectiveTransform(corners * np.float32((1100, 1450)), frame)
    hit = search(library, shot(cv2.warpPerspective(PAGES["prose"], matrix, (1000, 700)))).hits[0]
    assert np.abs(np.array(hit.corners) - corners).max() < 0.004


@pytest.mark.parametrize("top", [283, 583, 883])
def test_a_tight_screenshot_of_two_lines_is_found_at_its_place(library, top):
    strip = cv2.resize(PAGES["prose"][top : top + 58, 90:640], None, fx=0.9, fy=0.9, interpolation=cv2.INTER_AREA)
    hit = search(library, strip).hits[0]
    assert (hit.path, hit.verdict) == ("/prose", "match")
    assert np.abs(np.array(hit.corners[0]) - (90 / 1100, top / 1450)).max() < 0.01


@pytest.mark.parametrize("negative", [False, True])
def test_a_strip_is_slid_to_its_place_and_to_no_other_page(negative):
    page, other = PAGES["prose"][..., 0], PAGES["other prose"][..., 0]
    strip = cv2.resize(page[583:641, 90:640], None, fx=1.3, fy=1.3)
    page_xy, picture_xy = slid_anchors(page, 255 - strip if negative else strip)
    assert np.abs(page_xy * (1100, 1450) - ((90, 583) + picture_xy * (550, 58))).max() < 8
    assert slid_anchors(other, strip) is None


def test_what_different_pages_share_is_ambiguous(library):
    finding = search(library, shot(PAGES["invoice 482913"][990:1290, 60:900]))
    assert finding.ambiguous
    assert finding.hits[0].path.startswith("/invoice")
    assert finding.hits[0].verdict != "similar"


def test_a_page_stored_twice_matches_both(library):
    finding = search(library, photo(PAGES["copied"]))
    assert not finding.ambiguous
    assert {(hit.path, hit.verdict) for hit in finding.hits[:2]} == {("/copied", "match"), ("/its copy", "match")}


def test_a_single_page_is_not_ambiguous_and_the_answer_repeats(library):
    picture = photo(PAGES["invoice 482913"])
    finding = search(library, picture)
    assert not finding.ambiguous
    assert [hit.score for hit in finding.hits] == sorted((hit.score for hit in finding.hits), reverse=True)
    assert search(library, picture) == finding


NOTHING = {
    "white": np.full((800, 600, 3), 255, np.uint8),
    "black": np.zeros((800, 600, 3), np.uint8),
    "one pixel": np.zeros((1, 1, 3), np.uint8),
    "tiny": PAGES["prose"][300:316, 300:316],
    "a sliver": np.full((20, 9000, 3), 255, np.uint8),
    "blank paper": shot(np.full((1200, 900, 3), 255, np.uint8)),
    "noise": np.random.default_rng(0).integers(0, 256, (700, 900, 3), np.uint8),
    "small noise": np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8),
    "black and white noise": np.dstack([np.random.default_rng(0).integers(0, 2, (700, 900), np.uint8) * 255] * 3),
}


@pytest.mark.parametrize("case", NOTHING)
def test_nothing_to_go_on(library, case):
    finding = search(library, np.ascontiguousarray(NOTHING[case]))
    assert finding.hits == ()
    assert finding.reason


@pytest.mark.parametrize("case", NOTHING)
def test_such_pages_are_stored_as_blank(case):
    assert describe(np.ascontiguousarray(NOTHING[case])).blank


def test_a_filter_still_fills_the_top(library):
    hits = search(library, photo(PAGES["invoice 118204"]), top=7, scope=Scope(tags=("invoice",))).hits
    assert sorted(hit.path for hit in hits) == sorted(f"/invoice {number}" for number in NUMBERS)


@pytest.mark.parametrize("signal", ["spots", "lines"])
def test_spots_or_lines_alone_find_a_scan(library, signal):
    assert first(library, scan(PAGES["prose"], degrees=0.5), by=signal) == ("prose", "match")


def test_profiles_alone_find_the_page_itself(library):
    assert first(library, PAGES["prose"], by="profiles") == ("prose", "match")
