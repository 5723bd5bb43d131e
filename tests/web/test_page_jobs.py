"""Comparing and the other long jobs, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import BOTH, button, choose, hand_over, link, settled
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


@pytest.mark.parametrize(*BOTH, indirect=True)
def test_duplicates_are_reviewed_side_by_side(page, library, plant, start):
    plant(library, {"/a/1.jpg": {}, "/a/2.jpg": {}})
    page.goto(f"{start(library)}#/library?under=/a")
    link(page, "Find duplicates here").click()
    button(page, "Find duplicates").press("Enter")
    expect(page.locator(".groups .tile")).to_have_count(2)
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
