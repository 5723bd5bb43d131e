"""Browsing, in Chromium, while the library and the network change."""

import re
import shutil
import time

import pytest
from playwright.sync_api import expect

from esdocimg import Library
from tests.web.browsing import BOTH, CROSSED, button, link, settled

BOXES = {f"/boxes/{at:02}.jpg": {"tags": ("all", f"tag {at:02}"), "fields": {"size": at}} for at in range(60)}


def names(page):
    return page.locator(".tile .name")


@pytest.fixture
def boxes(library, plant, start):
    """The library's address, with sixty files in it and no others."""
    library.remove([file.path for file in library.store.files()])
    plant(library, BOXES)
    return f"{start(library)}#/library"


@pytest.mark.parametrize(*BOTH, indirect=True)
def test_back_and_reload_lead_to_the_same_place(page, library, boxes):
    page.goto(boxes)
    button(page, re.compile("^all")).click()
    expect(page).to_have_url(re.compile("tag=all"))
    settled(page)
    expect(names(page)).to_have_count(42)
    library.remove("/boxes/41.jpg")
    button(page, "Show more").dblclick()
    expect(names(page).last).to_have_text("59.jpg")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(names(page)).to_have_count(59)

    last = link(page, "59.jpg")
    last.click()
    for _ in range(2):
        expect(page.get_by_role("heading", level=1)).to_have_text("59.jpg")
        page.reload()
    page.go_back()
    for _ in range(2):
        expect(last).to_be_in_viewport()
        expect(last).to_be_focused()
        expect(button(page, re.compile("^all"))).to_have_attribute("aria-pressed", "true")
        page.reload()


@pytest.mark.parametrize(*CROSSED, indirect=True)
def test_files_are_filtered_by_name_by_any_tag_and_by_field(page, library, boxes):
    page.goto(boxes)
    page.get_by_label("Filter by file name").fill("5")
    expect(names(page)).to_have_count(15)
    button(page, "All 61 tags").click()
    expect(page.locator("#filters .chip")).to_have_count(61)
    expect(page.locator(".tile").first).to_be_in_viewport(ratio=0.5)
    button(page, "tag 59").press("Space")
    expect(names(page)).to_have_text(["59.jpg"])
    expect(button(page, "tag 59")).to_be_focused()
    expect(button(page, "tag 59")).to_be_in_viewport()
    button(page, "tag 59").press("Space")
    expect(names(page)).to_have_count(15)
    button(page, "Fields").click()
    page.get_by_label("Comparison").select_option(">=")
    page.get_by_label("Value").fill("57")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["57.jpg", "58.jpg", "59.jpg"])
    button(page, re.compile("^all")).click()
    expect(page).to_have_url(re.compile(r"#/library\?name=5&tag=all&where=size%3E%3D57$"))
    settled(page)

    link(page, "Search").click()
    expect(page.locator("#narrowed")).to_contain_text("Looking only at pages tagged all with size>=57.")
    expect(page.locator("#narrowed")).to_be_in_viewport(ratio=1)
    button(page, "Look everywhere").click()
    expect(page.locator("#narrowed")).to_be_hidden()
    assert page.url.endswith("#/search")


@pytest.mark.parametrize(*BOTH, indirect=True)
def test_names_come_in_natural_order_and_are_found_by_their_words(page, library, plant, start):
    inner = ["10.pdf", "2.pdf", "1.pdf", "Offer for May.pdf", "annex.pdf", "z 10/a.pdf", "z 9/deep/May.pdf"]
    plant(library, {f"/top/{name}": {} for name in inner})
    page.goto(f"{start(library)}#/library?under=/top")
    expect(names(page)).to_have_text(["z 9", "z 10", "1.pdf", "2.pdf", "10.pdf", "annex.pdf", "Offer for May.pdf"])
    for typed, found in {"may ": ["May.pdf", "Offer for May.pdf"], "may  offer": ["Offer for May.pdf"]}.items():
        page.get_by_label("Filter by file name").fill(typed)
        expect(names(page)).to_have_text(found)
        expect(page.get_by_label("Filter by file name")).to_have_value(typed)


@pytest.mark.parametrize(("library", "page"), [("embedded", "phone")], indirect=True)
def test_back_leads_to_the_same_file_after_the_phone_is_turned(page, library, boxes):
    page.goto(boxes)
    for name, size in {"30.jpg": {"width": 700, "height": 360}, "21.jpg": {"width": 360, "height": 700}}.items():
        link(page, name).tap()
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        page.set_viewport_size(size)
        page.go_back()
        expect(link(page, name)).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("library", ["embedded"], indirect=True)
def test_a_replaced_file_shows_though_the_totals_stay(page, library, boxes, plant):
    def replace(old, new):
        library.remove(f"/boxes/{old}")
        plant(library, {f"/boxes/{new}": BOXES[f"/boxes/{old}"]})

    page.clock.install()
    page.clock.pause_at(time.time() + 60)  # The page then asks only when it is made to, and never sees half a change.
    page.goto(boxes)
    expect(names(page)).to_have_count(42)
    replace("00.jpg", "0.jpg")
    page.clock.run_for(60_000)
    expect(names(page).first).to_have_text("0.jpg")

    replace("50.jpg", "0-new.jpg")
    button(page, "Show more").click()
    expect(names(page).nth(1)).to_have_text("0-new.jpg")
    expect(names(page)).to_have_count(60)
    expect(page.locator("#toast")).to_be_hidden()


@pytest.mark.parametrize(*BOTH, indirect=True)
def test_folders_and_pages_are_walked_by_keyboard(page, library, archive, start):
    page.goto(start(library))
    link(page, "Library").press("Enter")
    expect(names(page)).to_have_text(["shared", "shared-not"])
    link(page, "shared Folder").press("Enter")
    expect(names(page)).to_have_count(3)
    link(page, "report.pdf").press("Enter")
    expect(page.locator(".title")).to_contain_text("Page 1 of 2")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".title")).to_contain_text("Page 2 of 2")
    page.keyboard.press("Escape")
    expect(link(page, "report.pdf")).to_be_focused()

    page.keyboard.press("Enter")
    link(page, "All pages").press("Enter")
    expect(names(page)).to_have_text(["Page 1", "Page 2"])
    picture = page.locator(".tile img").first
    expect(picture).to_have_js_property("naturalHeight", 400)
    assert picture.bounding_box()["height"] <= 200
    link(page, "Page 2").press("Enter")
    link(page, "Similar colours").press("Enter")
    expect(page.locator(".remark")).to_have_text(["Page 2 · this page", *[re.compile(r" \d\d% alike")] * 4])
    settled(page)


@pytest.mark.parametrize("library", ["embedded"], indirect=True)
def test_changes_and_failures_show_where_the_user_looks(page, library, boxes, plant):
    page.goto(boxes)
    expect(names(page)).to_have_count(42)
    plant(library, {"/boxes/0.jpg": {"tags": ("all",)}})
    expect(page.locator("#totals")).to_have_text("61 pages in 61 files")
    expect(button(page, re.compile("^all"))).to_have_text("all61")
    expect(names(page).first).to_have_text("0.jpg")

    page.context.set_offline(True)
    button(page, "Show more").click()
    expect(page.locator("#toast")).to_be_in_viewport()
    link(page, "40.jpg").click()
    expect(page.locator(".verdict")).to_contain_text("does not answer")
    library.remove("/boxes/40.jpg")
    page.context.set_offline(False)
    expect(page.get_by_text("No longer in the library")).to_be_in_viewport()
    expect(page.locator("#toast")).to_be_hidden()

    library.tear_down()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#toast")).to_contain_text("There is no index")
    library.setup()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#totals")).to_have_text("0 pages in 0 files")
    expect(page.locator("#toast")).to_be_hidden()


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_two_fingers_zoom_a_page(page, site):
    page.goto(f"{site}#/library?name=report")
    link(page, "report.pdf").tap()
    page.locator(".frame").scroll_into_view_if_needed()
    whole, touch = page.locator(".plane").bounding_box(), page.context.new_cdp_session(page)
    x, y = whole["x"] + whole["width"] / 2, whole["y"] + whole["height"] / 2
    for apart in range(30, 100, 10):
        fingers = [{"x": x + side * apart, "y": y} for side in (-1, 1)]
        touch.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if apart > 30 else "touchStart", "touchPoints": fingers}
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.locator(".plane").bounding_box()["width"] > 2 * whole["width"]


@pytest.mark.parametrize("library", ["embedded"], indirect=True)
def test_show_more_outlasts_a_change_in_the_library(page, library, boxes):
    page.goto(boxes)
    page.route(re.compile("after="), lambda route: None, times=1)  # This one is never answered.
    with page.expect_request(re.compile("after=")):
        button(page, "Show more").click()
    library.remove("/boxes/00.jpg")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(names(page)).to_have_count(59)


def test_only_the_latest_address_is_shown_on_a_slow_link(page, site):
    held = []
    page.goto(f"{site}#/library?name=report")
    page.route(re.compile(r"api/pages/\w+$"), lambda route: held.append(route))
    with page.expect_request(re.compile(r"api/pages/\w+$")):
        link(page, "report.pdf").dblclick()
    link(page, "Compare").click()
    expect(button(page, "Choose the original")).to_be_visible()
    for route in held:
        route.continue_()
    page.wait_for_load_state("networkidle")
    expect(button(page, "Choose the original")).to_be_visible()
    expect(page.locator(".stage")).to_have_count(0)


def test_an_original_that_cannot_be_opened_says_why(page, archive, start, tmp_path):
    file = shutil.copy(archive.secret, tmp_path / "scan.jpg")
    with Library(tmp_path / "store") as library:
        library.index(file, workers=1)
        page.goto(f"{start(library)}#/library")
        link(page, "scan.jpg").click()
        expect(page.locator("code")).to_have_text(f"esdocimg serve --allow {tmp_path}")

        page.goto(f"{start(library, [tmp_path])}#{page.url.partition('#')[2]}")
        expect(link(page, "Open the original")).to_be_visible()
        file.write_bytes(archive.close_up)
        with page.expect_popup() as opened:
            link(page, "Open the original").click()
        expect(opened.value.get_by_role("paragraph")).to_contain_text("The original has changed")
        page.reload()
        expect(page.locator(".no-original")).to_contain_text("The original has changed")
        file.unlink()
        page.reload()
        expect(page.locator(".no-original")).to_contain_text("The original has been moved")
