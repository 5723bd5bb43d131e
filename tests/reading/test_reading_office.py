import os
import socket

import numpy as np
import pytest
from PIL import Image

from esdocimg import Library
from esdocimg.cli import main
from esdocimg.errors import UnreadableError
from esdocimg.reading import limits, office, read_page
from esdocimg.reading.documents import open_document
from tests.reading.office_files import deck, letter, needs_libreoffice, open_document_file, zipped
from tests.reading.samples import encoded

AREA = 500_000


@needs_libreoffice
def test_hits_name_the_original_file_and_slide(tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "talk.odp").write_bytes(deck())
    (folder / "letter.docx").write_bytes(letter())
    (folder / "~$letter.docx").write_bytes(b"\x05owner")
    with Library(tmp_path / "store") as library:
        summary = library.index(folder, workers=1)
        assert (summary.pages["added"], summary.files["skipped"], summary.failures) == (4, 1, [])
        match = library.search(read_page(folder / "talk.odp", 3, AREA)).match
    assert (match.path, match.page) == (str(folder / "talk.odp"), 3)
    assert len(list(folder.iterdir())) == 3


@needs_libreoffice
def test_links_lead_to_no_local_file_and_no_listener(tmp_path):
    def picture(address):
        frame = f'<draw:frame svg:width="5cm" svg:height="5cm"><draw:image xlink:href="{address}"/></draw:frame>'
        return f"<text:p>{frame}</text:p>"

    def section(address):
        return f'<text:section text:name="{address}"><text:section-source xlink:href="{address}"/></text:section>'

    Image.new("RGB", (50, 50), "red").save(tmp_path / "private.png")
    (tmp_path / "private.html").write_text('<h1 style="color: #ff0000">PRIVATE PRIVATE PRIVATE</h1>')
    with socket.create_server(("127.0.0.1", 0)) as listener:
        remote = f"http://127.0.0.1:{listener.getsockname()[1]}"
        body = picture("own.png") + picture((tmp_path / "private.png").as_uri()) + picture(f"{remote}/a.png")
        body += section((tmp_path / "private.html").as_uri()) + section(f"{remote}/a.html")
        own = {"own.png": encoded(Image.new("RGB", (50, 50), "blue"))}
        (tmp_path / "linked.odt").write_bytes(open_document_file("text", body, own))
        page = read_page(tmp_path / "linked.odt", 1, AREA)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    red, blue = (np.all(np.abs(page - np.array(color)) < 30, axis=2).sum() for color in ((255, 0, 0), (0, 0, 255)))
    assert red < 100
    assert blue > 10_000


@needs_libreoffice
def test_a_conversion_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(limits, "CONVERSION_SECONDS", 0)
    with pytest.raises(UnreadableError, match="LibreOffice took longer"), open_document(letter()):
        pass


def test_bytes_are_not_converted_for_a_query_and_a_cut_file_is_named(tmp_path):
    with pytest.raises(UnreadableError, match="a Word file, which is not converted"):
        read_page(letter(), 1, AREA)
    (tmp_path / "cut.docx").write_bytes(letter()[:500])
    with pytest.raises(UnreadableError, match="damaged or truncated Word file"):
        read_page(tmp_path / "cut.docx", 1, AREA)


def test_without_libreoffice_the_summary_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    if office.find_converter():
        pytest.skip("LibreOffice is found without PATH")
    (folder := tmp_path / "files").mkdir()
    (folder / "talk.odp").write_bytes(deck())
    (folder / "letter.docx").write_bytes(letter())
    (folder / "other.zip").write_bytes(zipped({"word/list.txt": "words"}))
    assert main(["index", str(folder), "--store", str(tmp_path / "store")]) == 0
    assert "2 Office files. Install LibreOffice" in "".join(capsys.readouterr())


@pytest.mark.skipif(os.name == "nt", reason="only Linux has /opt")
def test_the_newest_libreoffice_under_opt_is_found(tmp_path, monkeypatch):
    for version in ("7.6", "25.8", "25.2"):
        (program := tmp_path / f"libreoffice{version}/program").mkdir(parents=True)
        (program / "soffice").touch(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(office.converter, "_HOMES", ())
    monkeypatch.setattr(office.converter, "_OPT", tmp_path)
    assert office.find_converter() == str(tmp_path / "libreoffice25.8/program/soffice")
