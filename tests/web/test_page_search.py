"""Searching, in Chromium."""

import io
import json
import re

import cv2
import httpx
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

from esdocimg import samples
from tests.web.browsing import BOTH, answer_searches, button, choose, hand_over, link, settled
from tests.web.conftest import READER, altered, jpeg, locked_pdf, saved


@pytest.mark.parametrize(*BOTH, indirect=True)
def test_a_close_up_is_found_outlined_and_followed_to_its_file(page, library, archive, start):
    page.goto(start(library, [archive.shared]))
    choose(page, "Choose pictures", "photo.jpg", archive.close_up)
    expect(page.locator(".verdict")).to_contain_text("Found it")
    expect(page.locator(".title")).to_contain_text("report.pdfPage 2 of 2")
    expect(link(page, "Open the original")).to_have_attribute("href", re.compile(r"/original#page=2$"))
    expect(page.locator(".tile:visible")).to_have_count(0)
    width = page.locator(".outline polygon").evaluate("(shape) => shape.getBBox().width")
    assert width == pytest.approx(0.6, abs=0.03)  # The close-up spans 0.1 to 0.7 of the page's width.
    settled(page)

    link(page, "Read the file").click()
    link(page, "Previous page").click()
    expect(page.locator(".title")).to_contain_text("Page 1 of 2")
    page.go_back()
    expect(page.locator(".verdict")).to_contain_text("Found it")
    button(page, "odd").click()
    expect(page.locator(".verdict")).to_contain_text("No page that passes the filters")
    page.go_back()
    expect(page.locator(".verdict")).to_contain_text("Found it")


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_every_page_of_every_file_gets_an_answer_and_is_shown(page, site, archive):
    pdf, heic = saved(archive.sheets[5], "PDF", save_all=True, append_images=[archive.sheets[0]]), io.BytesIO()
    pillow_heif.from_pillow(archive.sheets[2].resize((620, 878))).save(heic, enc_params={"preset": "ultrafast"})
    page.goto(site)
    hand_over(page, {"stack.pdf": pdf, "phone.heic": heic.getvalue(), "notes.txt": b"words"})
    items = page.locator(".strip .tile")
    expect(items.locator(".name")).to_have_text(
        ["Page 1 of stack.pdf", "Page 2 of stack.pdf", "phone.heic", "notes.txt"]
    )
    expect(items.locator(".remark")).to_contain_text(["Not found", "report.pdf", archive.markup.name, "Unreadable"])
    expect(page.locator(".title")).to_contain_text("report.pdfPage 1")

    items.nth(2).press("Enter")
    expect(page.locator(".title h2")).to_have_text(archive.markup.name)
    expect(page.locator(".details .chip")).to_have_text("<b>odd</b>")
    expect(page.get_by_alt_text("Your picture")).to_have_js_property("naturalWidth", 620)
    expect(items.nth(2)).to_be_focused()
    settled(page)


def test_a_whole_page_is_shown_large_and_can_be_zoomed_and_overlaid(page, site, archive):
    page.goto(site)
    hand_over(page, {"photo.jpg": archive.of_markup}, "paste")
    frame, plane = page.locator(".frame").first, page.locator(".plane").first
    expect(page.locator(".pane")).to_have_text(["Stored page", "Your picture, straightened"])
    expect(page.locator(".outline")).to_have_count(0)
    whole = plane.bounding_box()
    assert whole["height"] > 0.9 * frame.bounding_box()["height"]

    for key in "+++":
        frame.press(key)
    zoomed = plane.bounding_box()
    assert zoomed["width"] == pytest.approx(whole["width"] * 1.6**3, abs=1)
    assert page.locator(".plane").last.bounding_box()["width"] == pytest.approx(zoomed["width"], abs=2)
    frame.hover()
    page.mouse.down()
    page.mouse.move(frame.bounding_box()["x"] + 20, frame.bounding_box()["y"] + 20)
    page.mouse.up()
    assert plane.bounding_box()["x"] < zoomed["x"] - 100

    button(page, "Overlay").click()
    page.get_by_role("slider").press("End")
    expect(page.locator(".over")).to_have_css("opacity", "1")
    assert "show=over" in page.url


@pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)
def test_changed_print_is_boxed_and_enlarged_beside_the_stored_print(page, site, archive):
    page.goto(site)
    hand_over(page, {"photo.jpg": jpeg(samples.photograph(altered(archive.sheets[0])))})
    expect(page.locator(".verdict")).to_contain_text(re.compile("the print differs.*Changed print.*clear enough"))
    box, plane = (page.locator(name).first.bounding_box() for name in (".plane .box.changed", ".plane"))
    assert (box["y"] + box["height"] / 2 - plane["y"]) / plane["height"] == pytest.approx(280 / 1754, abs=0.02)
    badge = page.locator(".plane .badge.changed").first.bounding_box()
    assert badge["x"] + badge["width"] <= plane["x"]
    assert badge["y"] < box["y"] + box["height"] / 2 < badge["y"] + badge["height"]
    expect(page.locator(".close-up.changed").first.locator(".crop")).to_have_text(["Stored", "Yours"])
    settled(page)


def test_other_outcomes_are_told_in_words(page, site, archive):
    page.goto(site)
    for picture, words in [
        (archive.absent, "Not found in the library"),
        (archive.blank, "Nothing to go on"),
        (
            archive.close_up[:9000],
            "“photo.jpg” could not be searched. Damaged or truncated JPEG. Copy or save it again",
        ),
    ]:
        hand_over(page, {"photo.jpg": picture})
        expect(page.locator(".verdict")).to_contain_text(words)


def test_a_locked_pdf_among_others_gets_its_own_result(page, site, archive):
    page.goto(site)
    hand_over(page, {"photo.jpg": archive.close_up, "locked.pdf": locked_pdf(archive.sheets[4])})
    link(page, "locked.pdf").click()
    expect(page.locator(".verdict")).to_contain_text("needs its password")
    searches = []
    page.on("request", lambda request: "api/search" in request.url and searches.append(request))
    for password, words in [("wrong", "That password does not open"), ("sesame", "secret.jpg")]:
        page.get_by_label("password").fill(password)
        page.keyboard.press("Enter")
        expect(page.locator(".about")).to_contain_text(words)
    assert len(searches) == 2
    link(page, "photo.jpg").click()
    expect(page.locator(".title")).to_contain_text("report.pdf")
    expect(page.locator(".over")).to_have_js_property("complete", True)
    expect(page.get_by_alt_text("Your picture")).to_have_js_property("naturalWidth", 1200)
    assert "sesame" not in page.url


@pytest.mark.parametrize("library", ["embedded"], indirect=True)
def test_several_matches_are_each_shown(page, library, archive, plant, start):
    plant(library, {"/copies/b.jpg": {}})
    page.goto(start(library))
    hand_over(page, {"photo.jpg": jpeg(samples.close_up(archive.sheets[4]))})
    expect(page.locator(".others .tile")).to_have_count(2)
    name = page.locator(".others .name").last.inner_text()
    page.locator(".others .tile").last.click()
    expect(page.locator(".title h2")).to_have_text(name)


def test_a_picture_of_two_pages_shows_both_with_their_outlines(page, site, archive):
    desk = Image.new("RGB", (2000, 1300), "#654")
    for sheet, left in ((archive.sheets[1], 100), (archive.sheets[4], 1100)):
        desk.paste(sheet.resize((800, 1131), Image.Resampling.LANCZOS), (left, 65))
    page.goto(site)
    hand_over(page, {"desk.jpg": jpeg(desk)})
    names = page.locator(".several-pages .name")
    expect(names).to_have_count(2)
    outlines = page.locator(".several-pages polygon").evaluate_all(
        "(shapes) => shapes.map((each) => each.getBBox()).map(({ x, y, width }) => [x, y, width])"
    )
    assert dict(zip(names.all_inner_texts(), outlines, strict=True)) == {
        "report.pdf": pytest.approx([0.05, 0.05, 0.4], abs=0.01),
        "secret.jpg": pytest.approx([0.55, 0.05, 0.4], abs=0.01),
    }
    names.last.click()
    expect(page.locator(".title h2")).to_have_text(names.last.inner_text())


def test_a_page_is_shown_in_its_own_colours_or_in_none(page, site, archive):
    def shown(name):
        page.goto(f"{site}#/library?name={name}")
        link(page, name).click()
        address = page.locator(".plane > img").first.evaluate("(image) => image.src")
        return np.array(
            Image.open(io.BytesIO(page.request.get(address).body())).convert("RGB").resize(samples.SIZE), int
        )

    original = np.array(archive.sheets[0], int)
    heading = cv2.erode((np.ptp(original[:200], axis=2) > 60).view(np.uint8), np.ones((3, 3))) > 0
    assert np.median(abs(shown("report.pdf") - original)[:200].max(axis=2)[heading]) < 20
    assert np.ptp(shown("secret.jpg"), axis=2).max() == 0
    expect(page.locator(".no-original")).to_contain_text("the stored preview, in grey")


@pytest.fixture(scope="module")
def answered(site, archive):
    """Makes an answer from a real one, with other findings. Each further hit names a real page, in the same place."""
    files = {"picture": archive.close_up}
    line = json.loads(
        httpx.post(
            f"{site}api/search/pages?pictures=true", files=files, headers=READER, timeout=60, trust_env=False
        ).text
    )
    plain = {"corners": line["hits"][0]["corners"], "differences": [], "checked": 1, "reason": None, "advice": None}

    def answer(name, *findings):
        hits = [hit | plain | found for hit, found in zip(line["hits"], findings, strict=False)]
        return line | {"query": name, "hits": hits}

    return answer


def place(kind, was=None, now=None):
    return {"kind": kind, "box": [0.2, 0.2, 0.3, 0.22], "was": was, "now": now}


SAME = {"verdict": "match", "comparison": "same"}
MARKED = {"verdict": "match", "comparison": "marked", "differences": [place("added", "")]}
UNSURE = {
    "verdict": "match",
    "comparison": "unsure",
    "checked": 0.31,
    "reason": "folds or creases hide some of the print",
    "advice": "Flatten the paper and take it again.",
    "differences": [place("unclear", "240.73")],
}
CHANGED = {
    "verdict": "similar",
    "comparison": "changed",
    "differences": [place("changed", "240.73", "740.73"), place("changed", "", "<b>not</b>"), place("changed")],
}
ANOTHER = CHANGED | {"reason": "so much differs that it is most likely another document on the same form"}


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_only_print_that_was_seen_to_be_the_same_is_green(page, site, answered):
    found = {"same": [SAME, ANOTHER], "ink": [MARKED], "fold": [UNSURE], "digit": [CHANGED], "other": [ANOTHER]}
    answer_searches(page, (answered(name, *hits) for name, hits in found.items()))
    page.goto(site)
    hand_over(page, dict.fromkeys(found, b"any"))
    summary = "5 pictures: 1 changed, 1 same form only, 1 not fully checked, 1 ink added, 1 unchanged"
    expect(page.locator(".items .summary")).to_have_text(summary)
    expect(page.locator(".items .stored")).to_have_text(["report.pdf"] * 5)
    expect(page.locator(".items .tile")).to_have_class(
        [f"tile {tone}" for tone in ("good", "good", "doubt", "bad", "bad")]
    )
    expect(page.locator(".verdict.good")).to_contain_text("Found it")
    expect(page.locator(".others .tile")).to_be_hidden()

    def look(at, tone, words):
        page.locator(".items .tile").nth(at).click()
        expect(page.locator(f".verdict.{tone}")).to_contain_text(re.compile(words))
        expect(page.locator("#screen")).not_to_contain_text(re.compile("signed|no sign of", re.IGNORECASE))
        settled(page)

    look(1, "good", "with added ink")
    look(2, "doubt", "not fully checked.*Folds or creases.*Flatten the paper.*31%")
    expect(page.locator(".close-up.unclear")).to_contain_text("240.73 → not read")
    look(4, "bad", "Another document on the same form")
    look(3, "bad", "the print differs")
    expect(page.locator(".wording")).to_have_text(["240.73 → 740.73", "nothing → <b>not</b>"])
    page.locator(".wording ins").first.dblclick()
    assert page.evaluate("String(getSelection())") == "740.73"
