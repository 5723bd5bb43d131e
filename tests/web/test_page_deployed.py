"""The page as it is deployed: behind a proxy with TLS and a base path, on a server store, and in Firefox."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import button, hand_over, link
from tests.web.conftest import TOKEN, jpeg, program
from tests.web.firefox import eventually, firefox


def test_the_token_is_asked_for_whenever_it_is_needed(page, archive, start, tls_proxy):
    url = tls_proxy(start(archive.library))
    page.context.clear_cookies()
    page.goto(f"{url}#/library?name=report")
    for token, words in [("wrong", "That token is wrong"), (TOKEN, "report.pdf")]:
        page.get_by_label("Enter the token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#screen")).to_contain_text(words)
    assert [(cookie["secure"], cookie["httpOnly"]) for cookie in page.context.cookies()] == [(True, True)]

    page.context.clear_cookies()
    page.evaluate("document.querySelector('.tile')?.click()")
    expect(page.get_by_label("Enter the token")).to_be_focused()
    sent = []
    page.on("request", lambda request: sent.append((request.url, request.headers.get("referer"))))
    page.goto(f"{url}#token={TOKEN}")
    expect(page.locator("#totals")).to_have_text("5 pages in 4 files")
    expect(button(page, "Choose pictures")).to_be_visible()
    assert sent
    assert TOKEN not in f"{page.url} {sent}"

    button(page, "Sign out").click()
    expect(page.get_by_label("Enter the token")).to_be_visible()
    assert page.context.cookies() == []


@pytest.mark.parametrize("library", ["opensearch"], indirect=True)
def test_every_screen_works_on_a_server_store_under_a_base_path(page, library, archive, start, tls_proxy):
    url, scan = tls_proxy(start(library, [archive.shared])), jpeg(archive.sheets[1])
    page.context.clear_cookies()
    page.goto(f"{url}#token={TOKEN}")
    hand_over(page, {"scan.jpg": scan})
    expect(page.locator(".verdict")).to_contain_text("Found it")
    expect(page.locator(".over")).to_have_attribute("src", re.compile("^blob:"))
    original = link(page, "Open the original").evaluate("(link) => link.href")
    assert page.request.get(original).body() == archive.report.read_bytes()
    link(page, "Similar colours").click()
    expect(page.locator(".tile")).to_have_count(5)

    page.goto(f"{url}#/library?under={archive.shared}&tag=reports")
    expect(page.locator(".tile")).to_have_count(1)
    link(page, "report.pdf").click()
    link(page, "All pages").click()
    link(page, "Page 2").click()
    button(page, "Find a part elsewhere").press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".sought")).to_contain_text("Found on 1 page.")
    link(page, "Duplicates").click()
    button(page, "Find duplicates").click()
    expect(page.locator(".heading")).to_contain_text("Nothing is stored twice")
    expect(page.locator("#narrowed")).to_contain_text("tagged reports")
    link(page, "Compare").click()
    hand_over(page, {"sent.jpg": scan, "back.jpg": scan})
    button(page, re.compile("^Compare$")).click()
    expect(page.locator(".verdict.good")).to_contain_text("The same")
    link(page, "Sort").click()
    hand_over(page, {"scan.jpg": scan})
    with page.expect_download() as table:
        link(page, "CSV").click(timeout=120_000)
    assert "report.pdf" in table.value.path().read_text("utf-8-sig")
    assert tls_proxy.elsewhere == []

    origin = url.removesuffix("/library/")
    asked = {origin: 200, "https://127.0.0.1": 403, "null": 403}
    assert {each: page.request.get(f"{url}api/library", headers={"origin": each}).status for each in asked} == asked
    page.goto(f"{url}api/pages/nothing/original")
    link(page, "To the search page").click()
    expect(page.locator("#totals")).to_have_text("5 pages in 4 files")
    page.goto(f"{origin}/other/api/")
    assert {cookie for _, cookie in tls_proxy.elsewhere} == {None}


def test_firefox_downloads_all_of_a_sorted_stack(site, archive, tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    with firefox(program("firefox", "firefox-esr"), tmp_path / "profile", downloads) as browser:
        browser.send("Navigate", url=f"{site}#token={TOKEN}")
        browser.on("//button[.='Choose pictures']", "GetElementText")
        browser.on("//a[.='Sort']", "ElementClick")
        browser.on(
            "//button[.='Choose the stack']/following-sibling::input", "ElementSendKeys", text=str(archive.report)
        )
        browser.on("//button[.='Download all']", "ElementClick")
        eventually(
            lambda: (
                sorted(file.name for file in downloads.iterdir() if file.stat().st_size) == ["report.pdf", "stack.csv"]
            )
        )
        assert browser.on("//h1", "GetElementText") == "Stack report.pdf"
    assert (downloads / "report.pdf").read_bytes() == archive.report.read_bytes()
    assert b"complete" in (downloads / "stack.csv").read_bytes()
