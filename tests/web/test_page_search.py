"""Searching, in Chromium."""

import io
import re

import pillow_heif
import pytest
from playwright.sync_api import expect

from esdocimg import samples
from tests.web.browsing import BOTH, CROSSED, button, choose, hand_over, link, settled
from tests.web.conftest import altered, jpeg, locked_pdf, saved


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


@pytest.mark.parametrize(*CROSSED, indirect=True)
def test_every_page_of_every_file_gets_an_answer_and_is_shown(page, library, archive, start):
    pdf, heic = saved(archive.sheets[5], "PDF", save_all=True, append_images=[archive.sheets[0]]), io.BytesIO()
    pillow_heif.from_pillow(archive.sheets[2].resize((620, 878))).save(heic, enc_params={"preset": "ultrafast"})
    page.goto(start(library))
    hand_over(page, {"stack.pdf": pdf, "phone.heic": heic.getvalue(), "notes.txt": b"words"})
    items = page.locator(".strip .tile")
    expect(items).to_have_text(["Page 1Not found", "Page 2Found", "phone.heicFound", "notes.txtUnreadable"])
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
    expect(page.locator(".verdict")).to_contain_text(re.compile("The print differs.*Changed print.*clear enough"))
    box, plane = (page.locator(name).first.bounding_box() for name in (".plane .box.changed", ".plane"))
    assert (box["y"] + box["height"] / 2 - plane["y"]) / plane["height"] == pytest.approx(280 / 1754, abs=0.02)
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
        (locked_pdf(archive.sheets[0]), "needs its password"),
    ]:
        hand_over(page, {"photo.jpg": picture})
        expect(page.locator(".verdict")).to_contain_text(words)
    for password, words in [("wrong", "That password does not open"), ("sesame", "Found it")]:
        expect(page.get_by_label("password")).to_be_focused()
        page.keyboard.type(f"{password}\n")
        expect(page.locator(".verdict")).to_contain_text(words)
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
