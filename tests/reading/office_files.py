"""Small Office files, written from their markup."""

import io
import zipfile

import pytest

from esdocimg.reading.office import find_converter
from tests.reading.samples import text_lines

needs_libreoffice = pytest.mark.skipif(not find_converter(), reason="LibreOffice is not installed")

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
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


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


def relation(kind, target):
    listed = f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{PACKAGE}/relationships">{listed}</Relationships>'


def powerpoint_file(paragraph):
    main = "http://schemas.openxmlformats.org/{}ml/2006/main"
    spaces = f'xmlns:p="{main.format("presentation")}" xmlns:a="{main.format("drawing")}" xmlns:r="{RELATIONS}"'
    main_type = "application/vnd.openxmlformats-officedocument.presentationml.presentation.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f"""<Types xmlns="{PACKAGE}/content-types">
                <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
                <Override PartName="/ppt/presentation.xml" ContentType="{main_type}"/></Types>""",
            "_rels/.rels": relation("officeDocument", "ppt/presentation.xml"),
            "ppt/_rels/presentation.xml.rels": relation("slide", "slides/slide1.xml"),
            "ppt/presentation.xml": f"""<p:presentation {spaces}><p:sldIdLst><p:sldId id="256" r:id="slide"/>
                </p:sldIdLst><p:sldSz cx="9144000" cy="6858000"/></p:presentation>""",
            "ppt/slides/slide1.xml": f"""<p:sld {spaces}><p:cSld><p:spTree><p:sp><p:spPr><a:xfrm>
                <a:off x="900000" y="900000"/><a:ext cx="7000000" cy="900000"/></a:xfrm><a:prstGeom prst="rect"/>
                </p:spPr><p:txBody><a:bodyPr/><a:p>{paragraph}</a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>""",
        }
    )


def letter():
    return word_file("".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in text_lines(9, 20)))


def word_file(body, header="<w:p/>"):
    spaces = f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{RELATIONS}"'
    main_type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    section = '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
    return zipped(
        {
            "[Content_Types].xml": f"""<Types xmlns="{PACKAGE}/content-types">
                <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
                <Override PartName="/word/document.xml" ContentType="{main_type}"/></Types>""",
            "_rels/.rels": relation("officeDocument", "word/document.xml"),
            "word/_rels/document.xml.rels": relation("header", "header1.xml"),
            "word/document.xml": f"<w:document {spaces}><w:body>{body}{section}</w:body></w:document>",
            "word/header1.xml": f"<w:hdr {spaces}>{header}</w:hdr>",
        }
    )
