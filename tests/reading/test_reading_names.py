import os

import pytest

from esdocimg.errors import UnreadableError
from esdocimg.reading import limits, read_page
from esdocimg.reading.documents import open_document
from esdocimg.reading.formats import NotPictureError
from tests.reading.samples import text_pdf


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", b"BMW files start with %PDF-1.4, they said"),
        ("empty", b""),
        ("film.mp4", b"\0\0\0\x18ftypmp42\0\0\0\0"),
        ("scans.zip", b"PK\x03\x04scan.pdf%PDF-1.4"),
        ("._scan.pdf", b"\0\x05\x16\x07\0\x02\0\0"),
    ],
)
def test_other_kinds_of_file(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(NotPictureError):
        read_page(tmp_path / name, 1, 100)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"<html>Please log in", "content is not a PDF")])
def test_a_file_that_only_claims_to_be_a_picture_is_damaged(content, cause, tmp_path):
    (tmp_path / "scan.pdf").write_bytes(content)
    with pytest.raises(UnreadableError, match=cause) as caught:
        read_page(tmp_path / "scan.pdf", 1, 100)
    assert not isinstance(caught.value, NotPictureError)


@pytest.mark.parametrize(("name", "cause"), [("pipe.png", "not a regular"), ("", "a folder"), ("gone", "no such file")])
def test_what_is_not_a_file(name, cause, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    with pytest.raises(UnreadableError, match=cause):
        read_page(tmp_path / name, 1, 100)


def test_a_relative_path_follows_the_working_folder(tmp_path, monkeypatch):
    read_page(text_pdf(1), 1, 100)
    (tmp_path / "scan.pdf").write_bytes(text_pdf(1))
    monkeypatch.chdir(tmp_path)
    assert read_page("scan.pdf", 1, 300 * 400).shape == (400, 300, 3)


def test_too_many_bytes(tmp_path, monkeypatch):
    (tmp_path / "scan.pdf").write_bytes(text_pdf(1))
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    with pytest.raises(UnreadableError, match="over the limit"), open_document(str(tmp_path / "scan.pdf")):
        pass
