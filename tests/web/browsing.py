"""What the tests in a browser share."""

import base64
import json
import re

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

DEVICES = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True},
}
BOTH = ("library", "page"), [("embedded", "desktop"), ("opensearch", "phone")]
CROSSED = ("library", "page"), [("embedded", "phone"), ("opensearch", "desktop")]

_HAND_OVER = """([kind, files]) => {
    const data = new DataTransfer();
    for (const [name, encoded] of Object.entries(files)) {
        data.items.add(new File([Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0))], name));
    }
    if (kind === "drop") dispatchEvent(new DragEvent(kind, { dataTransfer: data, cancelable: true }));
    else dispatchEvent(new ClipboardEvent(kind, { clipboardData: data }));
}"""


def settled(page):
    """Wait for the screen that the address names, and see that it fits the window."""
    expect(page.locator("#screen")).to_have_attribute("aria-busy", "false")
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def hand_over(page, files, kind="drop"):
    settled(page)
    page.evaluate(_HAND_OVER, [kind, {name: base64.b64encode(content).decode() for name, content in files.items()}])


def drop_folder(page, folder):
    """As the system hands one over, which a script cannot imitate."""
    settled(page)
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 100, "y": 300, "data": data})


def answer_searches(page, lines):
    """Answer each search at once with the next of these lines."""
    lines = iter(lines)
    page.route(re.compile("api/search/pages"), lambda route: route.fulfill(body=json.dumps(next(lines)) + "\n"))


def choose(page, label, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=label).press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def button(page, name):
    return page.get_by_role("button", name=name)


def link(page, name):
    return page.get_by_role("link", name=name)
