"""Comparing and the other long jobs, in Chromium."""

import csv
import re
from contextlib import closing

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.web.browsing import BOTH, CROSSED, button, choose, hand_over, link, settled
from tests.web.conftest import altered, jpeg, locked_pdf


@pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)
def test_a_changed_word_in_a_copy_is_shown_enlarged(page, site, archive):
    page.goto(f"{site}#/compare")
    choose(page, "Choose the copy", "signed.pdf", locked_pdf(altered(archive.sheets[0])))
    expect(button(page, "Compare")).to_be_disabled()
    hand_over(page, {"sent.pdf": archive.report.read_bytes()})
    button(page, "Compare").press("Enter")
    page.get_by_label("password").fill("sesame")
    page.keyboard.press("Enter")

    expect(page.locator(".strip .tile")).to_have_text(["Page 1Differs", "Page 2Missing"])
    expect(page.locator(".verdict")).to_contain_text("The print differs")
    box = page.locator(".plane .box.changed").first
    small = box.bounding_box()
    page.locator(".close-up.changed").first.press("Enter")
    expect(box).to_be_in_viewport()
    assert box.bounding_box()["width"] > 2 * small["width"]
    settled(page)
    link(page, "Missing").click()
    expect(page.locator(".verdict")).to_contain_text("Not in the copy")


@pytest.mark.parametrize(*CROSSED, indirect=True)
def test_a_stack_is_sorted_checked_and_downloaded(page, library, archive, start):
    page.goto(f"{start(library)}#/sort")
    sheets = {"10.jpg": altered(archive.sheets[0]), "9.jpg": archive.sheets[1], "11.jpg": archive.sheets[5]}
    hand_over(page, {name: jpeg(sheet) for name, sheet in sheets.items()})
    expect(button(page, "Download all")).to_be_visible(timeout=120_000)
    expect(page.locator(".document h2")).to_have_text(["Changedreport.pdf", "UnknownNot in the library"])
    settled(page)
    with page.expect_download() as pdf:
        link(page, "PDF").first.press("Enter")
    with closing(pypdfium2.PdfDocument(pdf.value.path())) as part:
        assert (pdf.value.suggested_filename, len(part)) == ("report.pdf", 2)
    with page.expect_download() as table:
        link(page, "CSV").click()
    rows = csv.DictReader(table.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["stack_page"], row["verdict"]) for row in rows] == [("2", "changed"), ("1", "same"), ("3", "extra")]

    link(page, "Differs").click()
    expect(page.locator(".close-up.changed").first).to_be_visible()
    expect(page.locator(".over")).to_have_attribute("src", re.compile("^blob:"))
    settled(page)
    link(page, "Back").click()
    expect(link(page, "Differs")).to_be_focused()


@pytest.mark.parametrize(*BOTH, indirect=True)
def test_a_box_on_a_page_lists_the_pages_that_contain_it(page, library, plant, start):
    plant(library, {"/a/1.jpg": {}})
    page.goto(f"{start(library)}#/library?name=1.jpg")
    link(page, "1.jpg").click()
    if library.on_server:
        button(page, "Find a part elsewhere").press("Enter")
        for key in ("ArrowUp", "Shift+ArrowLeft", "Enter"):
            page.keyboard.press(key)
    else:
        page.locator(".plane").hover()
        plane = page.locator(".plane").bounding_box()
        for act, (x, y) in ((page.mouse.down, (0.2, 0.18)), (page.mouse.up, (0.78, 0.38))):
            page.mouse.move(plane["x"] + x * plane["width"], plane["y"] + y * plane["height"], steps=3)
            act()
    expect(page.locator(".sought")).to_contain_text("Found on 2 pages")
    settled(page)
    link(page, "secret.jpg").click()
    expect(page.locator(".title")).to_contain_text("secret.jpg")
    page.reload()
    outline = page.locator(".plane polygon").evaluate("(shape) => [shape.getBBox().x, shape.getBBox().y]")
    assert outline == pytest.approx([0.2, 0.18], abs=0.02)


@pytest.mark.parametrize(*BOTH, indirect=True)
def test_duplicates_are_reviewed_side_by_side(page, library, plant, start):
    plant(library, {"/a/1.jpg": {}, "/a/2.jpg": {}})
    page.goto(f"{start(library)}#/library?under=/a")
    link(page, "Find duplicates here").click()
    page.get_by_label("Whole files" if library.on_server else "Single pages").check()
    button(page, "Find duplicates").press("Enter")
    remarks = ["Original", "Copy"] if library.on_server else ["sharpest", "identical file"]
    expect(page.locator(".groups .remark")).to_contain_text(remarks)
    settled(page)
    page.locator(".groups .tile").last.click()
    expect(page.locator(".pane")).to_have_count(2)
    page.go_back()
    expect(page.locator(".groups .tile").last).to_be_focused()


def test_a_job_goes_on_behind_a_search_until_it_is_cancelled(page, archive, start, stuck):
    page.goto(f"{start(archive.library)}#/duplicates")
    button(page, "Find duplicates").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    hand_over(page, {"photo.jpg": jpeg(archive.sheets[0])})
    expect(page.locator(".verdict")).to_contain_text("Found it")
    link(page, "Duplicates").click()
    expect(page.get_by_role("progressbar", name="Comparing")).to_be_visible()
    assert stuck.empty()
    button(page, "Cancel").click()
    expect(page.locator(".verdict")).to_contain_text("Cancelled")
    assert not stuck.get(timeout=30).alive
