import io
import os
import shutil
import signal
import subprocess
import sys

import pytest
from reportlab.pdfgen.canvas import Canvas

from esdocimg import Library
from tests.kibana.mock_kibana import MockKibana
from tests.servers.proxy import Proxy


def statuses(done):
    return sorted(line["status"] for line in done.lines)


def test_from_index_to_removal_on_every_store(run, files, location, index_name, monkeypatch):
    monkeypatch.setenv("ESDOCIMG_STORE", location)
    monkeypatch.setenv("ESDOCIMG_INDEX", index_name)
    monkeypatch.setenv("ESDOCIMG_SOURCE", "laptop")
    assert statuses(run("index", files / "reports", "--dry-run", "--json")) == ["added"]
    for command in (["status"], ["search", files / "photo.jpg"], ["colors", files / "photo.jpg"], ["remove", "x"]):
        assert run(*command).code == 4

    assert run("index", files / "reports", "--tag", "a", "--workers", 1).out == "1 file added (2 pages).\n"
    assert statuses(run("index", files / "reports", "--json")) == ["unchanged"]
    (held,) = run("status", "--json").lines
    assert (held["files"], held["pages"], held["tags"], held["sources"]) == (1, 2, {"a": 2}, {"laptop": 2})
    assert "harbour.pdf, page 2" in run("search", files / "photo.jpg", "--show", "out.jpg").out
    assert len(run("colors", files / "notes/orchard.png", "--all", "--json").lines) == 2

    assert run("setup", "--remove").code == 2
    assert statuses(run("remove", files / "reports", "--json")) == ["removed"]
    assert "The library is empty" in run("search", files / "photo.jpg").err
    assert run("setup", "--remove").code == 0
    assert run("status").code == 4


def test_copy_to_a_server_and_see_it_in_kibana(run, files, indexed, proxy, index_name):
    there = ["--store", proxy.url, "--index", index_name]
    with MockKibana() as kibana:
        assert "dashboard is at" in run("setup", *there, "--ngram", 7, "--replicas", 0, "--kibana", kibana.url).out
        assert "kept unless you say --replace" in run("setup", *there, "--kibana", kibana.url).out
        kibana.shutdown()
    assert run("copy", indexed, proxy.url, "--to-index", index_name).out == "2 files added (3 pages).\n"
    (line,) = run("search", files / "photo.jpg", *there, "--kibana", kibana.url, "--json").lines
    assert line["hits"][0]["id"] in line["kibana"]
    assert "7-grams" in run("inspect", files / "notes/orchard.png", *there).out
    assert run("setup", *there, "--remove", "--yes").code == 0


def logins(proxy):
    return {request.headers.get("authorization") for request in proxy.requests}


def test_the_environments_login_goes_only_to_its_own_server(run, proxy, server_url, index_name, monkeypatch):
    monkeypatch.setenv("ESDOCIMG_API_KEY", "c2VjcmV0")
    monkeypatch.setenv("ESDOCIMG_STORE", proxy.url)
    with Proxy(server_url) as other:
        told = [run("status", "--index", index_name), run("status", "--index", index_name, "--store", other.url)]
    assert (logins(proxy), logins(other)) == ({"ApiKey c2VjcmV0"}, {None})
    assert "not sent" in told[1].err
    assert "c2VjcmV0" not in repr(told)


def test_each_end_of_a_copy_gets_its_own_login(run, proxy, server_url, index_name, monkeypatch):
    with Library(proxy.url, index=index_name) as library:
        library.setup()
    proxy.requests.clear()
    monkeypatch.setenv("ESDOCIMG_API_KEY", "whose")
    monkeypatch.setenv("ESDOCIMG_TO_API_KEY", "target")
    with Proxy(server_url) as other:
        assert run("copy", proxy.url, other.url, "--index", index_name, "--dry-run").code == 0
    assert (logins(proxy), logins(other)) == ({None}, {"ApiKey target"})


def test_copy_to_the_default_store(run, indexed):
    assert run("copy", indexed, "default", "--dry-run").out.endswith("changed: 2 files added (3 pages).\n")
    assert run("status").code == 4
    run("copy", indexed, "default")
    assert "Pages  3" in run("status").out
    assert run("copy", "default", "default").code == 2
    assert run("copy", "mistyped", "default").code == 4


def test_removing_pages_asks_at_a_terminal(run, indexed, monkeypatch):
    run("copy", indexed, "default")
    for answer, code, afterwards in (("n\n", 2, 0), ("y\n", 0, 4)):
        keyboard = io.StringIO(answer)
        keyboard.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", keyboard)
        assert (run("setup", "--remove").code, run("status").code) == (code, afterwards)


@pytest.mark.parametrize("arguments", [["--alpha", 1], ["--ngram", 0], ["--replace"], ["--store", ""]])
def test_wrong_settings_make_no_store(run, tmp_path, arguments):
    assert run("setup", *arguments).code == 2
    assert not list(tmp_path.iterdir())


def test_bad_files_get_a_line_each(run, files, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(files / "blank.png", "in")
    (tmp_path / "in/cut.pdf").write_bytes((files / "reports/harbour.pdf").read_bytes()[:999])
    (tmp_path / "in/notes.txt").write_text("notes")
    done = run("index", "in", "--workers", 1)
    assert done.code == 3
    assert done.out == "1 file added (1 page), 1 skipped, 1 failed. Blank, and so never found: 1 page.\n"
    assert done.err.startswith(f"Failed: {tmp_path}/in/cut.pdf: truncated PDF")
    assert "notes.txt (not a PDF" in run("index", "in/notes.txt").out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_names_stay_text(run, files, tmp_path):
    name = os.fsdecode(b"[red]\x1b[2J\n\xff\xe2\x80\xae\xe6\x97\xa5.png")
    spelt = r"[red]\x1b[2J\n\xff\u202e日.png"
    shutil.copy(files / "notes/orchard.png", name)
    for command in (["index", name, "--tag", name, "--verbose"], ["status"], ["search", name], ["colors", name]):
        told = run(*command)
        assert spelt in told.out
        assert "\x1b" not in told.out + told.err
    assert spelt in run("search", "no" + name).err
    (line,) = run("search", name, "--json", "--tag", name, "--show", "out.png").lines
    assert (line["query"], line["hits"][0]["path"], line["hits"][0]["tags"]) == (name, str(tmp_path / name), [name])


def test_a_locked_pdf_takes_a_password_and_consent(run, tmp_path, monkeypatch):
    canvas = Canvas("locked.pdf", encrypt="open sesame")
    canvas.drawString(100, 700, "Locked")
    canvas.save()
    (tmp_path / "password.txt").write_bytes(b"\xef\xbb\xbfopen sesame\r\n")
    assert "--store-locked" in run("index", "locked.pdf", "--password-file", "password.txt").err
    monkeypatch.setenv("ESDOCIMG_PDF_PASSWORD", "open sesame")
    assert run("index", "locked.pdf", "--store-locked").code == 0
    assert "error" not in run("search", "locked.pdf", "--json").lines[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_watch_ends_well_when_terminated(files):
    command = [sys.executable, "-m", "esdocimg", "index", files / "blank.png", "--watch", "--store", "store"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:
        first = watcher.stdout.readline()
        watcher.send_signal(signal.SIGTERM)
        rest, notes = watcher.communicate(timeout=60)
    assert (first.split()[0], rest.split(" (")[0], watcher.returncode) == ("added", "1 file added", 0)
    assert "Traceback" not in notes


@pytest.mark.parametrize(("failure", "code"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 70)])
def test_an_abrupt_end_is_never_taken_for_not_found(run, monkeypatch, failure, code):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(Library, "search_all", fail)
    ended = run("search", "a.png")
    assert (ended.code, "Traceback" in ended.err) == (code, code == 70)
