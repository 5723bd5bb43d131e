"""The answers that come a line at a time."""

import json

from esdocimg import Library
from esdocimg.web import service
from tests.web.conftest import altered, jpeg, locked_pdf, saved


def lines_of(reply):
    assert (reply.status_code, reply.headers["content-type"]) == (200, "application/x-ndjson"), reply.text
    return [json.loads(line) for line in reply.text.splitlines()]


def test_every_page_of_a_file_is_answered(client, site, archive):
    tiff = saved(archive.sheets[5], "TIFF", save_all=True, append_images=[archive.sheets[1].copy()])
    lines = lines_of(client.post(f"{site}api/search/pages?progress=true", files={"picture": ("fax.tif", tiff)}))
    assert [line["progress"] for line in lines[1::2]] == [{"done": 1, "total": 2}, {"done": 2, "total": 2}]
    assert lines[2] == client.post(f"{site}api/search?page=2", files={"picture": ("fax.tif", tiff)}).json()
    assert (lines[2]["query_page"], lines[2]["hits"][0]["verdict"]) == (2, "match")


def test_diff_answers_as_the_library_does(client, site, archive):
    files = {"original": archive.report.read_bytes(), "copy": jpeg(altered(archive.sheets[1]))}
    lines = lines_of(client.post(f"{site}api/diff", files=files))
    assert lines == [page.to_json() for page in Library.diff(*files.values())]
    assert [line["verdict"] for line in lines] == ["missing", "changed"]

    reply = client.post(f"{site}api/diff", files=files | {"copy": locked_pdf(archive.sheets[0])})
    assert (reply.status_code, reply.json()["locked"], reply.json()["error"][:9]) == (422, True, "the copy:")


def test_duplicates_keep_to_the_filters(client, library, plant, start):
    plant(library, {"/a/1.jpg": {}, "/a/2.jpg": {}, "/b/3.jpg": {}})
    [group] = lines_of(client.post(f"{start(library)}api/duplicates?under=/a"))
    assert sorted(page["path"] for page in group["pages"]) == ["/a/1.jpg", "/a/2.jpg"]


def test_jobs_wait_their_turn_hold_up_no_search_and_end_with_their_request(client, archive, start, stuck, monkeypatch):
    monkeypatch.setattr(service, "MOST_JOBS", 1)
    url = start(archive.library)
    with client.stream("POST", f"{url}api/duplicates?progress=true") as first:
        with client.stream("POST", f"{url}api/duplicates?progress=true") as second:
            waiting = second.iter_lines()
            assert json.loads(next(waiting))["progress"]["waiting"]
            assert client.post(f"{url}api/search", files={"picture": archive.close_up}).json()["hits"][0]["page"] == 2
            first.close()
            assert not stuck.get(timeout=30).alive
            assert "waiting" not in next(waiting)
        assert not stuck.get(timeout=30).alive
