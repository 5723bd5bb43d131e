import itertools
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from esdocimg import Library
from esdocimg.errors import StoreError, UsageError
from esdocimg.web import guard, server
from esdocimg.web.connections import MOST_CONNECTIONS
from tests.web.conftest import TOKEN, WRITE_TOKEN


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "archive.example"}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9001"}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_pages_of_other_sites_are_refused(client, site, headers, status):
    assert client.get(f"{site}api/library", headers=headers).status_code == status


def test_a_token_guards_every_route_of_the_api(client, archive, start):
    url = start(archive.library, [archive.shared], write_token=WRITE_TOKEN)
    bearer = {"authorization": client.headers.pop("authorization")}
    page = client.get(f"{url}api/pages", headers=bearer).json()["pages"][0]["id"]
    routes = client.get(f"{url}openapi.json").json()["paths"] | {"/api/session": ["post", "delete"]}
    assert routes.pop("/health")
    assert {"/metrics", "/api/search", "/api/diff", "/api/documents/{id}"} < routes.keys()
    for route, methods in routes.items():
        other = TOKEN if "documents" in route else WRITE_TOKEN
        for method, token in itertools.product(methods, (None, f"{TOKEN}x", other)):
            headers = {"authorization": f"Bearer {token}"} if token else {}
            assert client.request(method, url + route[1:].format(id=page), headers=headers).status_code == 401

    cookie = client.post(f"{url}api/session", headers=bearer).headers["set-cookie"]
    assert TOKEN not in cookie
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert client.get(f"{url}api/pages/{page}/picture").status_code == 200
    assert client.delete(f"{url}api/documents/1").status_code == 401
    client.delete(f"{url}api/session")
    assert client.get(f"{url}api/pages/{page}/picture").status_code == 401


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_by_default_a_token_is_made_up_and_shown_only_in_the_link(client, archive):
    command = [sys.executable, "-m", "esdocimg", "serve", "--port", "0", "--store", archive.store]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ESDOCIMG_")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            [(url, token)] = re.findall(r"(http://127\.0\.0\.1:\d+/)#token=(\S{32}) ", run.stdout.readline())
            del client.headers["authorization"]
            assert [client.get(url + route).status_code for route in ("api/pages", "", "health")] == [401, 200, 200]
            assert client.get(f"{url}api/pages", headers={"authorization": f"Bearer {token}"}).status_code == 200
            shown = "".join(Path(f"/proc/{run.pid}", name).read_text("latin-1") for name in ("cmdline", "environ"))
        finally:
            run.terminate()
        log = run.stderr.read()
    assert "GET /api/pages 401" in log
    assert token not in log + shown


def test_a_low_limit_on_open_files_is_raised_for_the_connections(archive, start):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        start(archive.library)
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 2 * MOST_CONNECTIONS
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize("declared", [True, False])
def test_an_upload_past_the_limit_is_refused(client, site, monkeypatch, declared):
    monkeypatch.setattr(guard, "UPLOAD_LIMIT", 50_000)
    form = client.build_request("POST", site, files={"picture": bytes(100_000)})
    content = form.read() if declared else iter([form.read()])
    reply = client.post(f"{site}api/search", content=content, headers={"content-type": form.headers["content-type"]})
    assert (reply.status_code, reply.json()) == (413, {"error": guard.TOO_LARGE})


def test_it_does_not_start_on_bad_settings(archive, tmp_path):
    with pytest.raises(UsageError, match="16 or more"):
        server.serve(archive.library, port=0, token="short")
    with pytest.raises(UsageError, match="must differ"):
        server.serve(archive.library, port=0, token=TOKEN, write_token=TOKEN)
    with pytest.raises(UsageError, match="only a server's"):
        server.serve(archive.library, port=0, kibana="http://kibana.example")
    with pytest.raises(UsageError, match="not a folder"):
        server.serve(archive.library, port=0, allow=[tmp_path / "missing"])
    with pytest.raises(StoreError):
        server.serve(Library(tmp_path / "missing"), port=0)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UsageError, match="in use"):
        server.serve(archive.library, port=taken.getsockname()[1])
