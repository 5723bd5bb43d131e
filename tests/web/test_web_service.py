"""The server as its operator sees it: writing, health, metrics, the log, and clients that stall."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.parse import unquote, urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from esdocimg import Library
from esdocimg.cli import main
from esdocimg.web import connections
from tests.web.conftest import TOKEN, WRITE_TOKEN, locked_pdf, running

WRITER = {"authorization": f"Bearer {WRITE_TOKEN}"}
UPLOAD = (
    b"POST /api/search HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9000000\r\n"
    b"authorization: Bearer %s\r\ncontent-type: multipart/form-data; boundary=x\r\n\r\n"
    b'--x\r\ncontent-disposition: form-data; name="picture"; filename="a.jpg"\r\n\r\n'
) % TOKEN.encode()


def test_documents_are_added_changed_and_removed(client, library, archive, start):
    url = start(library, write_token=WRITE_TOKEN)
    document, content = f"{url}api/documents/2024/a%20b", archive.secret.read_bytes()

    def stored():
        pages = client.get(f"{url}api/pages", params={"id": "2024/a b"}).json()["pages"]
        return [(page["path"], page["tags"], page["fields"]) for page in pages]

    put = f"{document}?name=scan.jpg&tag=new&field=total=12&field=who=Ann"
    added, again = (client.put(put, content=content, headers=WRITER) for _ in range(2))
    assert [(each.status_code, each.json()["status"]) for each in (added, again)] == [
        (201, "added"),
        (200, "unchanged"),
    ]
    assert stored() == [("scan.jpg", ["new"], {"total": 12, "who": "Ann"})]

    for reply, status, words in [
        (client.put(document, content=b"words", headers=WRITER), 422, "not a PDF"),
        (client.put(f"{document}?field=total=much", content=content, headers=WRITER), 400, "'total'"),
        (client.put(f"{document}?tags=new", content=content, headers=WRITER), 400, "'tags'"),
        (client.put(f"{url}api/documents/caf%E9", content=content, headers=WRITER), 400, "path is not UTF-8"),
        (client.patch(f"{document}?field=who=Ren%E9", headers=WRITER), 400, "'field' is not UTF-8"),
        (client.get(f"{url}api/pages?id=caf%E9"), 400, "'id' is not UTF-8"),
        (client.post(f"{url}api/search", files={"picture": b"x", "ids": b"caf\xe9"}), 400, "ids is not UTF-8"),
        (client.put(document, files={"file": content}, headers=WRITER), 400, "not in a form"),
        (client.put(document, content=content), 401, "token for writing"),
    ]:
        assert (reply.status_code, words in reply.json()["error"]) == (status, True)
    client.patch(f"{document}?untag=new&unset=who&field=paid=true", headers=WRITER)
    assert stored() == [("scan.jpg", [], {"total": 12, "paid": True})]

    assert [client.delete(document, headers=WRITER).status_code for _ in range(2)] == [200, 404]
    assert (client.patch(f"{document}?tag=x", headers=WRITER).status_code, stored()) == (404, [])


def test_feeders_at_once_fill_a_store_that_serve_has_made(client, archive, start, tmp_path):
    with Library(tmp_path / "store") as library, ThreadPoolExecutor(4) as feeders:
        url, content = start(library, write_token=WRITE_TOKEN), archive.secret.read_bytes()
        replies = feeders.map(
            lambda id: client.put(f"{url}api/documents/{id}", content=content, headers=WRITER), "abcd"
        )
        assert ([reply.status_code for reply in replies], library.status().files) == ([201] * 4, 4)


def test_nothing_is_written_unless_it_was_asked_for(client, site, archive, monkeypatch, capsys):
    reply = client.put(f"{site}api/documents/1", content=b"x", headers=WRITER)
    assert (reply.status_code, "--writable" in reply.json()["error"]) == (403, True)
    monkeypatch.delenv("ESDOCIMG_WRITE_TOKEN", raising=False)
    assert main(["serve", "--writable", "--store", str(archive.store)]) == 2
    assert "ESDOCIMG_WRITE_TOKEN" in capsys.readouterr().err


def test_searches_and_failures_are_counted_and_logged_without_secrets(client, library, archive, caplog):
    caplog.set_level(logging.INFO, "esdocimg.web")
    with running(library) as url:
        assert client.get(f"{url}health").json() == {"status": "ok"}
        for picture in (locked_pdf(archive.sheets[0]), archive.blank, b"words"):
            client.post(f"{url}api/search", files={"picture": picture}, data={"password": "sesame"})
        client.get(f"{url}api/pages/a%0Ab?token={TOKEN}")
        client.get(f"{url}%23token={TOKEN}")
        library.tear_down()
        assert [client.get(f"{url}{route}").status_code for route in ("api/library", "health")] == [503, 503]
        families = text_string_to_metric_families(client.get(f"{url}metrics").text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert [values["esdocimg_searches_total", each] for each in ("match", "unconfirmed", "unreadable")] == [1, 1, 1]
    assert values["esdocimg_stage_seconds_count", "read"] == values["esdocimg_store_errors_total",] == 2
    assert all(values["esdocimg_stage_seconds_sum", each] > 0 for each in ("queue", "candidates", "verification"))

    lines = [(record.levelname, record.message) for record in caplog.records if record.name.endswith("monitoring")]
    assert len(lines) == 9
    assert any(level == "ERROR" and "GET /api/library 503" in line and "no index" in line for level, line in lines)
    assert any("/api/pages/a\\nb 400" in line for _, line in lines)
    assert not any(secret in line for _, line in lines for secret in (TOKEN, "sesame"))


@pytest.mark.parametrize("library", ["opensearch"], indirect=True)
def test_a_result_links_to_its_hits_in_discover(client, library, archive, start):
    url = start(library, kibana="https://user:secret@kibana.example", space="legal")
    answer = client.post(f"{url}api/search?top=1", files={"picture": archive.close_up}).json()
    assert answer["kibana"].startswith("https://kibana.example/s/legal/app/data-explorer/discover#?")
    assert f"_id:({answer['hits'][0]['id']}^1)" in unquote(answer["kibana"])


@pytest.fixture
def stall():
    """Opens a connection that sends the start of a request and no more."""

    def connect(url, start):
        opened = sockets.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30))
        opened.sendall(start)
        return opened

    with ExitStack() as sockets:
        yield connect


def last_words(connection):
    """All that the server sends before it hangs up."""
    words = b""
    with suppress(ConnectionResetError):
        while more := connection.recv(1000):
            words += more
    return words


def test_clients_that_stall_are_dropped(archive, start, stall, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 0.4)
    url = start(archive.library)
    silent, in_headers, in_body = (stall(url, sent) for sent in (b"", UPLOAD[:40], UPLOAD + bytes(2_000_000)))
    assert last_words(silent) == last_words(in_headers) == b""
    assert last_words(in_body).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize(("limit", "value"), [("MOST_CONNECTIONS", 3), ("MOST_HELD_BYTES", 1_000_000)])
def test_the_longest_stalled_make_room_for_others(client, archive, start, stall, monkeypatch, limit, value):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 1000)
    monkeypatch.setattr(connections, limit, value)
    url, stalled = start(archive.library), []
    for _ in range(6):
        stalled.append(stall(url, UPLOAD + bytes(300_000)))
        assert client.get(f"{url}health").status_code == 200
    assert last_words(stalled[0]).startswith(b"HTTP/1.1 503")
    assert client.post(f"{url}api/search", files={"picture": archive.close_up}).json()["hits"][0]["page"] == 2
