"""Which page wins, among copies, build steps, logos and faxes."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from esdocimg.search.decision import THRESHOLD
from esdocimg.search.pipeline import search
from tests.search import scenes
from tests.search.scenes import artwork, columns, invoice, photo, prose, scan, shot, small, stored


def matches(finding):
    return sorted(hit.path[1:] for hit in finding.hits if hit.verdict == "match")


def test_every_copy_matches_and_none_is_in_doubt(tmp_path):
    copies = {f"copy {number}": prose(1) for number in range(7)} | {"rescan": scan(prose(1), degrees=-2)}
    with stored(tmp_path / "store", copies) as store:
        close_up, rescan = (search(store, each, top=8) for each in (shot(prose(1)[400:800, 100:800]), copies["rescan"]))
    assert matches(close_up)[:7] == sorted(copies)[:7]
    assert matches(rescan) == sorted(copies)
    assert not close_up.ambiguous
    assert not rescan.ambiguous


def test_the_number_of_hits_does_not_change_a_verdict(tmp_path):
    series = {str(number): invoice(number) for number in range(482910, 482918)}
    with stored(tmp_path / "store", series) as store:
        for picture in (photo(series["482916"]), scan(invoice(482541)), shot(series["482916"][990:1290, 60:900])):
            one, many = (search(store, picture, top=top) for top in (1, 30))
            assert (one.hits, one.ambiguous) == (many.hits[:1], many.ambiguous)
            assert all((hit.score > THRESHOLD) == (hit.verdict == "match") for hit in many.hits)
            assert all(
                any(d.kind == "changed" for d in hit.differences) for hit in many.hits if hit.verdict == "similar"
            )


def step(*parts):
    sheet = Image.fromarray(scenes.agenda()).copy()
    if "note" in parts:
        scenes.write(sheet, (1050, 1090), "only if x > 0", 52, "#d02020")
    if "frame" in parts:
        for left in range(110, 1200, 30):
            for top in (440, 620):
                ImageDraw.Draw(sheet).rectangle((left, top, left + 17, top + 4), "#2040c0")
    return np.asarray(sheet)


def test_the_build_step_that_accounts_for_most_of_the_picture_wins(tmp_path):
    steps = {"plain": step(), "note": step("note"), "frame": step("note", "frame")}
    with stored(tmp_path / "store", steps) as store:
        assert [matches(search(store, photo(page))) for page in steps.values()] == [[name] for name in steps]


def test_a_page_with_only_a_logo_does_not_match_a_letter_that_bears_it(tmp_path):
    logo = cv2.resize(artwork(1), (336, 240), interpolation=cv2.INTER_AREA)
    cover, letter = np.full_like(prose(1), 255), prose(1).copy()
    cover[500:740, 380:716] = logo
    letter[:360] = 255
    letter[60:300, 700:1036] = logo
    with stored(tmp_path / "store", {"cover": cover, "logo": artwork(1)}) as store:
        assert matches(search(store, scan(letter))) == []
        assert search(store, scan(cover)).hits[0].path == "/cover"


@pytest.mark.parametrize("overlay", ["subtitle", "inset"])
def test_what_is_laid_over_a_video_frame_is_not_other_print(tmp_path, overlay):
    frame = Image.fromarray(small(scenes.slide(1), 640))
    if overlay == "inset":
        frame.paste(Image.fromarray(cv2.GaussianBlur(small(artwork(5), 150), (0, 0), 1.5)), (480, 245))
    else:
        ImageDraw.Draw(frame).rectangle((130, 300, 510, 332), "black")
        scenes.write(frame, (140, 303), "and that is what we shall look at next", 21, "white")
    with stored(tmp_path / "store", {"slide": scenes.slide(1), "other": scenes.slide(2)}) as store:
        assert matches(search(store, np.asarray(frame))) == ["slide"]


def test_a_stored_fax_is_confirmed_from_a_clean_scan(tmp_path):
    coarse = cv2.resize(columns(1), (1728, 1093), interpolation=cv2.INTER_AREA)
    fax = cv2.resize(np.where(coarse > 150, 255, 0).astype(np.uint8), (1728, 2278), interpolation=cv2.INTER_NEAREST)
    with stored(tmp_path / "store", {"fax": fax, "other": columns(2)}) as store:
        assert matches(search(store, scan(columns(1)))) == ["fax"]
