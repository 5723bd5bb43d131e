import io
import os
import shutil
import sys
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from esdocimg import Library, samples
from esdocimg.web.server import listen

NOT_UTF8 = "\udce9" if sys.platform == "linux" else "?"  # Other systems refuse such a name.


def jpeg(image):
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=90)
    return saved.getvalue()


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """A library of five pages. `shared` is to be allowed, and its neighbour with a longer name is not."""
    root = tmp_path_factory.mktemp("archive").resolve()
    shared, private = root / "shared", root / "shared-not"
    shared.mkdir()
    private.mkdir()
    sheets = [samples.page(seed) for seed in range(6)]
    files = SimpleNamespace(
        report=shared / "report.pdf",
        markup=shared / "<img src=x onerror=alert(1)>.html",
        tiff=shared / f'caf{NOT_UTF8} "fax"\n.tif',
        secret=private / "secret.jpg",
    )
    samples.write_pdf(files.report, sheets[:2])
    files.markup.write_bytes(jpeg(sheets[2]) + b"<script>alert(2)</script>")
    sheets[3].save(files.tiff)
    files.secret.write_bytes(jpeg(sheets[4]))
    with Library(root / "store") as library:
        library.index([files.report], tags=["reports"], workers=1)
        library.index([files.markup, files.tiff, files.secret], tags=["<b>odd</b>"], workers=1)
        yield SimpleNamespace(
            library=library,
            store=root / "store",
            shared=shared,
            close_up=jpeg(samples.close_up(sheets[1])),
            of_markup=jpeg(samples.photograph(sheets[2])),
            absent=jpeg(samples.photograph(sheets[5])),
            blank=jpeg(sheets[0].crop((0, 0, 100, 100)).resize((600, 600))),
            **vars(files),
        )


@contextmanager
def running(library, allow=(), token=None):
    with listen(library, "127.0.0.1", 0, allow, token) as listening:
        thread = threading.Thread(target=listening.run)
        thread.start()
        try:
            yield listening.url
        finally:
            listening.server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def site(archive):
    with running(archive.library, [archive.shared]) as url:
        yield url


@pytest.fixture
def start():
    """Starts further servers, and gives their links."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(running(*arguments, **options))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        yield launched
        launched.close()
