"""Settle a copy of an Office file, so that LibreOffice draws what its author printed, and the same on every day.

LibreOffice would evaluate fields anew, with today's date and the copy's name, and mark up tracked changes. In the
settled copy a field is the text that the file holds for it, and every change is accepted.
"""

from __future__ import annotations

import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from lxml import etree

from esdocimg.reading.office import opendocument, powerpoint, rtf, word, word97
from esdocimg.workers.child import sign_of_life

_OPEN_DOCUMENT = r"(content|styles)\.xml", opendocument.settle
_PACKAGES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    ".docx": (r"word/[^/]+\.xml", word.settle),
    ".pptx": (r"ppt/(slides|slideLayouts|slideMasters)/[^/]+\.xml", powerpoint.settle),
    **dict.fromkeys((".odt", ".odp", ".odg"), _OPEN_DOCUMENT),
}
"""For each kind of zip file, the parts that hold text, and what settles one and tells whether that changed it."""


def write_settled(file: BinaryIO, suffix: str, path: Path) -> None:
    """Write the settled copy. A PowerPoint 97 file holds no value for its fields, and is copied as it is."""
    with path.open("w+b") as copy:
        if suffix in _PACKAGES and zipfile.is_zipfile(file):
            _settle_package(file, copy, *_PACKAGES[suffix])
            return
        file.seek(0)
        if suffix == ".rtf":
            copy.write(rtf.settled(file.read()))
            return
        shutil.copyfileobj(file, copy)
        if suffix == ".doc":
            word97.settle(copy)


def _settle_package(file: BinaryIO, copy: BinaryIO, parts: str, settle: Callable[[Any], bool]) -> None:
    with zipfile.ZipFile(file) as given, zipfile.ZipFile(copy, "w") as made:
        for part in given.infolist():
            if re.fullmatch(parts, part.filename):
                made.writestr(part.filename, _settled_xml(given.read(part), settle), part.compress_type, 1)
            else:
                with given.open(part) as theirs, made.open(part, "w") as ours:
                    shutil.copyfileobj(theirs, ours)
            sign_of_life()


def _settled_xml(content: bytes, settle: Callable[[Any], bool]) -> bytes:
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))
    except etree.XMLSyntaxError:  # The file is locked, or is LibreOffice's to refuse.
        return content
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True) if settle(root) else content
