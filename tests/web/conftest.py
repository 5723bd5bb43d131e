import io
import os
import queue
import shutil
import socket
import socketserver
import ssl
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from http.client import parse_headers
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
import trustme
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from esdocimg import Library, samples
from esdocimg.web import streams
from esdocimg.web.guard import session_cookie
from esdocimg.web.server import listen
from esdocimg.web.service import ServeSettings
from esdocimg.workers.child import Child

NOT_UTF8 = "\udce9" if sys.platform == "linux" else "?"  # Other systems refuse such a name.


TOKEN, WRITE_TOKEN = "a-token-of-some-length", "another-token-to-write-with"
READER = {"authorization": f"Bearer {TOKEN}"}


def saved(image, format="JPEG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def jpeg(image):
    return saved(image, quality=90)


def altered(sheet):
    """With another first word in its second line."""
    copy = sheet.copy()
    copy.paste(sheet.crop((500, 336, 640, 368)), (130, 264))
    return copy


def locked_pdf(image):
    canvas = Canvas(file := io.BytesIO(), (595, 842), encrypt=StandardEncryption("sesame"))
    canvas.drawImage(ImageReader(io.BytesIO(jpeg(image))), 0, 0, 595, 842)
    canvas.save()
    return file.getvalue()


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
            sheets=sheets,
            close_up=jpeg(samples.close_up(sheets[1])),
            of_markup=jpeg(samples.photograph(sheets[2])),
            absent=jpeg(samples.photograph(sheets[5])),
            blank=jpeg(sheets[0].crop((0, 0, 100, 100)).resize((600, 600))),
            **vars(files),
        )


@contextmanager
def running(library, allow=(), token=TOKEN, **settings):
    with listen(library, "127.0.0.1", 0, ServeSettings(allow, token, **settings)) as listening:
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
    """Starts further servers, and gives their addresses."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(running(*arguments, **options))


@pytest.fixture(params=["embedded", "opensearch"])
def library(request, archive, index_name, tmp_path):
    """A copy of the archive's library that a test may change, in a folder and on the real server."""
    on_server = request.param == "opensearch"
    place = f"opensearch+{request.getfixturevalue('server_url')}" if on_server else tmp_path / "store"
    with Library(place, index=index_name) as copy:
        archive.library.copy(copy)
        yield copy


@pytest.fixture
def plant(archive):
    """Stores files that all have the picture of one page, without the time that describing takes."""
    [model] = archive.library.store.files(under=str(archive.secret))
    pages = list(archive.library.store.descriptions(model))

    def put(library, particulars_by_path):
        with library.store.writer() as writer:
            for path, particulars in particulars_by_path.items():
                writer.put(replace(model, path=path, **{"tags": ()} | particulars), pages)

    return put


@pytest.fixture
def client():
    with httpx.Client(headers=READER, timeout=60, trust_env=False) as opened:
        yield opened


def program(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"there is no {names[0]} on PATH")
    return path


@pytest.fixture(scope="module")
def browser():
    """Playwright itself switches off background networking, updates and sync."""
    from playwright.sync_api import sync_playwright

    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def page(request, browser):
    """Signed in. Fails its test on a script error, alert, breach of the content policy or request to another host.

    It says yes to each question, and lists their kinds in its `questions`.
    """
    from tests.web.browsing import DEVICES

    faults = []
    with browser.new_context(ignore_https_errors=True, **DEVICES[getattr(request, "param", "desktop")]) as context:
        name, value = session_cookie(TOKEN)
        context.add_cookies([{"name": name, "value": value, "url": "http://127.0.0.1"}])
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.questions = []
        tab.on("dialog", lambda dialog: (tab.questions.append(dialog.type), dialog.accept()))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda request: "://127.0.0.1:" in request.url or faults.append(request.url))
        yield tab
    assert faults == []
    assert "alert" not in tab.questions


@pytest.fixture
def tls_proxy():
    """Serves a server under /library/ with TLS, as a proxy that passes Host on does, and gives the address to use.

    Its `elsewhere` lists the path and the cookie of each request for anything else.
    """
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), context.wrap_socket(self.request, server_side=True) as outer:
                with outer.makefile("rb") as asked:
                    if not (line := asked.readline().decode()):
                        return
                    headers = parse_headers(asked)
                    body = asked.read(int(headers.get("content-length", 0)))
                if " /library/" not in line:
                    before.elsewhere.append((line.split()[1], headers["cookie"]))
                    return outer.sendall(b"HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\n\r\nAnother application")
                del headers["connection"]
                head = "".join(f"{name}: {value}\r\n" for name, value in [*headers.items(), ("connection", "close")])
                with socket.create_connection(("127.0.0.1", proxy.upstream)) as inner:
                    inner.sendall(f"{line.replace(' /library/', ' /', 1)}{head}\r\n".encode() + body)
                    while data := inner.recv(1 << 16):
                        outer.sendall(data)

    def before(url):
        proxy.upstream, before.elsewhere = urlsplit(url).port, []
        return f"https://127.0.0.1:{proxy.server_address[1]}/library/"

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        proxy.socket.listen(64)
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        yield before
        proxy.shutdown()


@pytest.fixture
def stuck(monkeypatch):
    """Jobs never get their work. Gives a queue that gets each one's process when it is ended."""
    ended = queue.SimpleQueue()

    class Idle(Child):
        def send(self, *_):
            pass

        def kill(self):
            super().kill()
            ended.put(self)

    monkeypatch.setattr(streams, "Child", Idle)
    return ended


@pytest.fixture
def held(monkeypatch):
    """Jobs wait for their work until the event that this gives is set."""
    released = threading.Event()

    class Waiting(Child):
        def send(self, *call):
            released.wait()
            if self.alive:
                super().send(*call)

    monkeypatch.setattr(streams, "Child", Waiting)
    yield released
    released.set()
