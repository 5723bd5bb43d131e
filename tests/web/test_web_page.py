"""The page in Chromium."""

import base64
import re
import shutil

import pytest
from playwright.sync_api import expect

from esdocimg import Library

expect.set_options(timeout=30_000)

TOKEN = "a-token-of-some-length"
HAND_OVER = """([kind, encoded]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0))], "photo.jpg"));
    if (kind === "drop") dispatchEvent(new DragEvent(kind, { dataTransfer: data }));
    else dispatchEvent(new ClipboardEvent(kind, { clipboardData: data }));
}"""


@pytest.fixture
def page(browser):
    """Fails its test on a script error, an alert, a breach of the content policy or a request to another host."""
    faults = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))
        yield tab
    assert faults == []


def hand_over(page, kind, picture):
    expect(page.locator("#search")).to_be_visible()
    page.evaluate(HAND_OVER, [kind, base64.b64encode(picture).decode()])


def test_a_chosen_picture_is_found_and_outlined(page, site, archive):
    photo = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": archive.close_up}
    page.on("filechooser", lambda chooser: chooser.set_files(photo))
    page.goto(site)
    page.get_by_role("button", name="Choose a picture").press("Enter")

    expect(page.locator("#answer .verdict")).to_contain_text("Found it")
    expect(page.locator("#answer .about")).to_contain_text("report.pdfPage 2")
    link = page.get_by_role("link", name="Open the original")
    expect(link).to_have_attribute("href", re.compile(r"/original#page=2$"))
    paper, outline = (
        page.locator(name).evaluate("(shape) => shape.getBBox().width") for name in (".paper", ".outline")
    )
    assert outline / paper == pytest.approx(0.6, abs=0.03)  # the close-up spans 0.1 to 0.7 of the page's width

    page.get_by_role("button", name="odd").click()
    expect(page.locator("#answer .verdict")).to_contain_text("No page with the chosen tags")


def test_names_stay_text_and_fit_a_phone(page, site, archive):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(site)
    hand_over(page, "paste", archive.of_markup)
    expect(page.locator("#answer .about h2")).to_have_text(archive.markup.name)
    expect(page.locator("#answer .about .tag")).to_have_text("<b>odd</b>")
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_other_outcomes_are_told_in_words(page, site, archive):
    page.goto(site)
    for picture, words in [
        (archive.absent, "Not found in the library"),
        (archive.blank, "Nothing to go on"),
        (b"words", "not a PDF or a picture"),
    ]:
        hand_over(page, "drop", picture)
        expect(page.locator("#answer .verdict")).to_contain_text(words, ignore_case=True)
        expect(page.locator("#answer .outline")).to_have_count(0)


def test_several_matches_are_not_told_as_one(page, archive, start, tmp_path):
    for name in ("a.pdf", "b.pdf"):
        shutil.copy(archive.report, tmp_path / name)
    with Library(tmp_path / "store") as library:
        library.index([tmp_path / "a.pdf", tmp_path / "b.pdf"], workers=1)
        page.goto(start(library))
        hand_over(page, "drop", archive.close_up)
        expect(page.locator("#answer .verdict")).to_contain_text("On more than one page")
        expect(page.locator("#answer .tile.match")).to_contain_text("Page 2 · match")
        expect(page.get_by_role("link", name="Open the original")).to_have_count(0)


def test_the_library_works_from_the_keyboard(page, site):
    page.goto(site)
    page.get_by_role("link", name="Library").press("Enter")
    tiles = page.locator("#shelf .tile")
    expect(tiles).to_have_count(5)
    page.get_by_role("button", name="reports").press("Space")
    expect(tiles).to_have_count(2)

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("report.pdfPage 1")
    page.keyboard.press("Escape")
    expect(tiles.first).to_be_focused()

    page.keyboard.press("Enter")
    page.get_by_role("link", name="Similar colours").press("Enter")
    expect(tiles).to_have_text([re.compile(r"report.pdfPage 2 · \d+% alike")])
    page.go_back()
    expect(tiles).to_have_count(2)


def test_the_token_comes_from_the_form_or_the_link(page, archive, start):
    link = start(archive.library, token=TOKEN)
    page.goto(link.partition("#")[0])
    for token, where, words in [("wrong", "#problem", "wrong"), (TOKEN, "#totals", "5 pages in 4 files")]:
        page.get_by_label("Enter the token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(where)).to_contain_text(words)

    page.context.clear_cookies()
    page.reload()
    expect(page.locator("#sign-in")).to_be_visible()
    page.goto(link)
    expect(page.locator("#totals")).to_have_text("5 pages in 4 files")
    assert TOKEN not in page.url
