import itertools
import socket

import pytest

from esdocimg import Library
from esdocimg.errors import StoreError, UsageError
from esdocimg.web import guard, server
from esdocimg.web.service import ServeSettings
from tests.web.conftest import TOKEN, WRITE_TOKEN


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "127.0.0.1.other.example:8000"}, 403),
        ({"host": "localhost:9000", "origin": "http://localhost:9001"}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, site, headers, status):
    assert client.get(f"{site}api/library", headers=headers).status_code == status


def test_a_token_guards_every_route_of_the_api(client, archive, start):
    url = start(archive.library, [archive.shared], TOKEN, write_token=WRITE_TOKEN).partition("#")[0]
    bearer = {"authorization": f"Bearer {TOKEN}"}
    page = client.get(f"{url}api/pages", headers=bearer | {"host": "archive.example"}).json()["pages"][0]["id"]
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


def test_only_loopback_goes_without_a_token(archive, monkeypatch):
    assert all(map(guard.is_loopback, ["localhost", "127.0.0.1", "::1"]))
    assert not any(map(guard.is_loopback, ["0.0.0.0", "::", "", "192.0.2.1"]))
    monkeypatch.setattr(server, "is_loopback", lambda _: False)  # so that the test opens no port to the network
    with server.listen(archive.library, "127.0.0.1", 0, ServeSettings()) as listening:
        assert len(listening.url.partition("#token=")[2]) == 32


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
