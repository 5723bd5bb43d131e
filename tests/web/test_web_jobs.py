"""The answers that come a line at a time."""

import json
import tempfile
import time

from esdocimg import Library
from esdocimg.web import detached, service
from tests.web.conftest import altered, jpeg, locked_pdf, running, saved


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


def test_sort_answers_as_the_library_does(client, site, archive):
    stack = [archive.absent, jpeg(archive.sheets[1])]
    lines = lines_of(client.post(f"{site}api/sort", files=[("stack", each) for each in stack]))
    assert lines == [document.to_json() for document in archive.library.sort(stack, workers=1)]
    assert [line["status"] for line in lines] == ["incomplete", "unknown"]


def test_containing_takes_a_picture_or_a_part_of_a_stored_page(client, site, archive):
    url, part = f"{site}api/containing", jpeg(archive.sheets[1].crop((100, 100, 800, 450)))
    [found] = lines_of(client.post(url, files={"picture": part}))
    assert (found["path"], found["page"]) == (str(archive.report), 2)
    url += f"?of={found['id']}"
    assert lines_of(client.post(f"{url}&box=0.1,0.05,0.6,0.25&under=/elsewhere")) == []
    for rest in ("", "&box=0.5,0.5,0.1,0.1", "&box=0,0,0.05,0.05"):
        assert client.post(url + rest).status_code == 400


def test_a_cancelled_job_leaves_no_upload_behind(client, archive, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    files = [("stack", archive.of_markup)] * 20
    with running(archive.library) as url, client.stream("POST", f"{url}api/sort?progress=true", files=files) as reply:
        lines = reply.iter_lines()
        next(line for line in lines if json.loads(line)["progress"]["done"])
        assert any(file.is_file() for file in tmp_path.rglob("*"))
    assert list(tmp_path.iterdir()) == []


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


def test_a_file_of_a_stack_that_cannot_be_opened_is_named(client, site, archive):
    junk, locked = ("stack", ("Thumbs.db", b"junk")), ("stack", ("pay.pdf", locked_pdf(archive.sheets[0])))
    assert client.post(f"{site}api/sort", files=[junk]).json()["error"].startswith("Thumbs.db: not a PDF")

    key = client.post(f"{site}api/sort?skip=true&detach=true", files=[junk, locked]).json()["key"]
    while (lines := lines_of(client.get(f"{site}api/job?key={key}")))[-1].get("running"):
        time.sleep(0.1)
    assert [lines[0]["skipped"], lines[1]["error"][:8], lines[1]["locked"]] == ["Thumbs.db", "pay.pdf:", True]
    assert lines_of(client.get(f"{site}api/job?key={key}&after=9")) == lines[1:]


def test_detached_jobs_are_limited_and_end_when_discarded_or_unattended(client, archive, start, stuck, monkeypatch):
    monkeypatch.setattr(detached, "MOST_RUNNING", 1)
    url = start(archive.library)

    def begin():
        return client.post(f"{url}api/sort?detach=true", files={"stack": archive.close_up})

    job = f"{url}api/job?key={begin().json()['key']}"
    assert begin().status_code == 503
    assert lines_of(client.get(job)) == [{"progress": {"done": 0, "total": None}, "running": True}]
    assert client.get(job, headers={"authorization": ""}).status_code == 401
    assert (client.delete(job).status_code, client.get(job).status_code) == (200, 404)
    assert not stuck.get(timeout=30).alive

    job = f"{url}api/job?key={begin().json()['key']}"
    monkeypatch.setattr(detached, "KEPT_SECONDS", 0.1)
    client.get(job)
    assert not stuck.get(timeout=30).alive
    assert client.get(job).status_code == 404
