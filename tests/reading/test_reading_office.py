import io
import socket
import zipfile

import numpy as np
import pytest
from PIL import Image

from esdocimg import Library
from esdocimg.cli import main
from esdocimg.errors import UnreadableError
from esdocimg.reading import limits, office, read_page
from esdocimg.reading.documents import open_document
from tests.reading.samples import encoded, text_lines

AREA = 500_000
SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
    for name, space in {
        "office": "office",
        "text": "text",
        "style": "style",
        "draw": "drawing",
        "svg": "svg-compatible",
        "presentation": "presentation",
        "manifest": "manifest",
    }.items()
)
HIDDEN = """<style:style style:name="hidden" style:family="drawing-page">
<style:drawing-page-properties presentation:visibility="hidden"/></style:style>"""
PACKAGE = "http://schemas.openxmlformats.org/package/2006"


@pytest.fixture
def libreoffice():
    if not office.find_converter():
        pytest.skip("LibreOffice is not installed")


def zipped(parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def open_document_file(kind, body, parts=()):
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{media}"/>'
        for path, media in [("/", media_type), ("content.xml", "text/xml"), *((name, "image/png") for name in parts)]
    )
    content = f"""<office:document-content {SPACES} xmlns:xlink="http://www.w3.org/1999/xlink">
        <office:automatic-styles>{HIDDEN}</office:automatic-styles>
        <office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"""
    manifest = f"<manifest:manifest {SPACES}>{entries}</manifest:manifest>"
    return zipped({"mimetype": media_type, "content.xml": content, "META-INF/manifest.xml": manifest, **dict(parts)})


def deck():
    """Three slides, of which the second is hidden."""
    slides = [
        f"""<draw:page draw:name="{seed}" draw:style-name="{"hidden" if seed == 2 else ""}">
        <draw:frame svg:x="2cm" svg:y="2cm" svg:width="20cm" svg:height="12cm"><draw:text-box>
        {"".join(f"<text:p>{line}</text:p>" for line in text_lines(seed, 12))}
        </draw:text-box></draw:frame></draw:page>"""
        for seed in (1, 2, 3)
    ]
    return open_document_file("presentation", "".join(slides))


def letter():
    lines = "".join(f"<p><r><t>{line}</t></r></p>" for line in text_lines(9, 20))
    main_type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    return zipped(
        {
            "[Content_Types].xml": f"""<Types xmlns="{PACKAGE}/content-types">
                <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
                <Override PartName="/word/document.xml" ContentType="{main_type}"/></Types>""",
            "_rels/.rels": f"""<Relationships xmlns="{PACKAGE}/relationships">
                <Relationship Id="a" Type="{relation}" Target="word/document.xml"/></Relationships>""",
            "word/document.xml": f"""<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
                <body>{lines}</body></document>""",
        }
    )


def test_hits_name_the_original_file_and_slide(libreoffice, tmp_path):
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


def test_links_lead_to_no_local_file_and_no_listener(libreoffice, tmp_path):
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


def test_a_conversion_has_a_time_limit(libreoffice, monkeypatch):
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
