"""An Office file that was locked since it was indexed is withdrawn, as a PDF is."""

import struct

from tests.reading.office_files import zipped

NONE, END, TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def compound_file(name, start):
    """A container with one stream of 4,096 bytes, after a sector for its table and one for its directory: [MS-CFB]."""

    def entry(name, kind, child, first, size):
        title = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", title, len(title), kind, 1, NONE, NONE, child, first, size)

    signature = bytes.fromhex("d0cf11e0a1b11ae1")
    header = struct.pack("<8s16x5H10x9I", signature, 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, END, 0, END, 0, 0)
    table = struct.pack("<10I", TABLE, END, *range(3, 10), END)
    directory = entry("Root Entry", 5, 1, END, 0) + entry(name, 2, NONE, 2, 4096)
    return (
        header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0") + start.ljust(4096, b"\0")
    )


def open_document(manifest):
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "META-INF/manifest.xml": manifest})


LOCKED = {
    "a.docx": compound_file("EncryptedPackage", b""),
    "a.pptm": compound_file("EncryptedPackage", b""),
    "a.doc": compound_file("WordDocument", bytes(10) + b"\x00\x13"),
    "a.ppt": compound_file("Current User", bytes(12) + bytes.fromhex("dfc4d1f3")),
    "a.odt": open_document("<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"),
}
DAMAGED = {
    "b.docx": LOCKED["a.docx"][:600],
    "b.doc": compound_file("WordDocument", bytes(10) + b"\x00\x12"),
    "b.odt": open_document("<manifest:file-entry/>"),
}


def test_the_pages_of_a_locked_file_go_and_those_of_a_damaged_one_stay(archive, monkeypatch):
    monkeypatch.setenv("PATH", "")  # LibreOffice, if it were found, would take seconds to refuse each.
    archive.plant(dict.fromkeys(LOCKED | DAMAGED, 1))
    for name, content in (LOCKED | DAMAGED).items():
        archive.write(name, content)
    assert set(archive.index().values()) == {"failed"}
    assert {name for name, outcome in archive.outcomes.items() if "is locked" in outcome.error} == LOCKED.keys()
    assert archive.pages().keys() == DAMAGED.keys()
