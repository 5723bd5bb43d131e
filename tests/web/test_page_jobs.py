"""Comparing and the other long jobs, in Chromium."""

import csv
import re
from contextlib import closing

import pypdfium2
import pytest
from playwright.sync_api import expect

from benchmarks.revisions import clauses, typeset
from esdocimg import Library
from tests.forms.samples import blank, returned
from tests.web.browsing import BOTH, answer_searches, button, choose, drop_folder, hand_over, link, settled
from tests.web.conftest import altered, jpeg, locked_pdf


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_files_are_swapped_and_a_changed_word_in_the_copy_is_shown_enlarged(page, site, archive):
    page.goto(f"{site}#/compare")
    choose(page, "Choose the copy", "returned.pdf", locked_pdf(altered(archive.sheets[0])))
    expect(button(page, "Compare")).to_be_disabled()
    hand_over(page, {"sent.pdf": archive.report.read_bytes()})
    button(page, "Swap").click()
    expect(page.locator(".chosen")).to_have_text(["returned.pdf", "sent.pdf"])
    button(page, "Compare").press("Enter")
    expect(page.locator(".verdict")).to_contain_text("The original: ")
    button(page, "Swap").click()
    expect(page.locator(".verdict")).to_contain_text("The copy: ")
    page.get_by_label("password").fill("sesame")
    page.keyboard.press("Enter")

    expect(page.locator(".strip .tile")).to_have_text(["Page 1Differs", "Page 2Missing"])
    expect(page.locator(".verdict")).to_contain_text("The print differs")
    box = page.locator(".plane .box.changed").first
    small = box.bounding_box()
    page.locator(".close-up.changed button").first.press("Enter")
    expect(box).to_be_in_viewport()
    assert box.bounding_box()["width"] > 2 * small["width"]
    settled(page)
    link(page, "Missing").click()
    expect(page.locator(".verdict")).to_contain_text("Not in the copy")


def test_a_redline_is_stepped_through_by_keyboard_and_downloaded(page, site):
    old = clauses(12)
    new = [f"Unless waived, {old[0]}", *old[1:9], old[9].replace(" ", " &lt;never&gt; ", 1), *old[10:]]
    page.goto(f"{site}#/compare")
    hand_over(page, {"old.pdf": typeset(old), "new.pdf": typeset(new)})
    button(page, "Compare").click()
    expect(link(page, "Download the report")).to_be_visible()
    for key, words in (("n", "Unless waived,"), ("n", "<never>"), ("p", "Unless waived,")):
        page.keyboard.press(key)
        expect(page.locator(".close-up .wording ins").first).to_have_text(words)
        expect(page.locator(".frame.zoomed")).to_have_count(2)
        expect(page.locator(".plane .box.changed").last).to_be_in_viewport()
    with page.expect_download() as download:
        link(page, "Download the report").click()
    report = page.context.new_page()
    report.set_content(download.value.path().read_text("utf-8"))
    expect(report.locator("li ins")).to_have_text(["Unless waived,", "<never>"])


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_scanners_folder_is_sorted_checked_and_downloaded(page, site, archive, tmp_path):
    page.goto(f"{site}#/sort")
    sheets = {"10.jpg": altered(archive.sheets[0]), "9.jpg": archive.sheets[1], "late/1.jpg": archive.sheets[5]}
    (tmp_path / "scans/late").mkdir(parents=True)
    for name, sheet in sheets.items():
        (tmp_path / "scans" / name).write_bytes(jpeg(sheet))
    (tmp_path / "scans/Thumbs.db").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(2000))
    drop_folder(page, tmp_path / "scans")
    expect(button(page, "Download all")).to_be_visible(timeout=120_000)
    expect(page.locator(".skipped")).to_contain_text("Thumbs.db: not a PDF or a picture")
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
    remarks = ["Original", "Probably a copy"] if library.on_server else ["sharpest", "identical file"]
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


def test_a_sort_outlasts_a_reload_a_second_stack_and_a_dozen_searches(page, site, archive, held):
    page.goto(f"{site}#/sort")
    for name, sheet in {"first.jpg": archive.sheets[4], "second.jpg": archive.sheets[2]}.items():
        with page.expect_response(re.compile("api/sort")) as started:
            hand_over(page, {name: jpeg(sheet)})
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Stack {name}")
        with page.expect_request(re.compile(started.value.json()["key"])):
            settled(page)
    page.get_by_role("heading", level=1).click()  # A browser asks only after the user has done something.
    page.reload()
    assert page.questions == ["beforeunload"]
    stacks = page.get_by_role("navigation", name="Your stacks").get_by_role("link")
    expect(stacks).to_have_text(["first.jpgsorting…", "second.jpgsorting…"])
    button(page, "Cancel").click()
    expect(stacks.last).to_contain_text("cancelled")
    held.set()

    link(page, "Search").click()
    expect(button(page, "Choose pictures")).to_be_visible()
    answer_searches(page, ({"query": f"{at}.jpg", "hits": [], "error": "it is empty"} for at in range(13)))
    for at in range(13):
        hand_over(page, {f"{at}.jpg": b"any"})
        expect(page.locator(".verdict")).to_contain_text(f"“{at}.jpg”")
    link(page, "Sort").click()
    stacks.first.click()
    for _ in range(2):
        expect(link(page, "PDF")).to_have_attribute("download", "secret.pdf", timeout=120_000)
        page.reload()
    assert page.questions[:2] == ["beforeunload"] * 2

    with page.expect_response(lambda reply: reply.request.method == "DELETE" and reply.ok):
        button(page, "Discard").click()
    expect(button(page, "Choose the stack")).to_be_visible()
    assert page.questions[-1] == "confirm"
    page.questions.clear()
    page.reload()
    settled(page)
    expect(stacks).to_have_count(0)
    assert page.questions == []


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_returned_forms_entries_are_listed_and_a_duplicate_says_which_to_keep(page, start, tmp_path):
    (tmp_path / "files").mkdir()
    content = blank()
    for name in ("blank.pdf", "kept.pdf", "the same.pdf"):
        (tmp_path / "files" / name).write_bytes(content)
    with Library(tmp_path / "store") as library:
        library.index(tmp_path / "files", workers=1)
        (tmp_path / "files/blank.pdf").unlink()
        site = start(library)
        page.goto(f"{site}#/duplicates")
        button(page, "Find duplicates").click()
        advice = ["Keep: it is the original", "is the same byte for byte", "Spare: it is no longer there"]
        expect(page.locator(".keeping")).to_contain_text(advice, timeout=60_000)
        expect(page.locator(".groups .tile").first).to_contain_text("KB")

        library.remove(tmp_path / "files/blank.pdf")
        page.goto(f"{site}#/sort")
        hand_over(page, {"returned.jpg": returned()})
        expect(page.locator(".document")).to_contain_text("It is signed.", timeout=60_000)
        page.get_by_text("4 of 6 entries filled").click()
        expect(page.get_by_role("row").nth(1)).to_have_text("=town1=Bergen 5003")
        with page.expect_download() as table:
            link(page, "The forms' entries").click()
        assert "'=Bergen 5003" in table.value.path().read_text("utf-8-sig")
