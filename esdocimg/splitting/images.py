"""Take out of an encoded image what is no part of its picture. The pixels stay as they are."""

from __future__ import annotations

import re
import zlib
from contextlib import closing
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pikepdf import Array, Dictionary, Name, Pdf

from esdocimg.splitting.objects import entry, imported, listed, saved

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_START, _END, _COMMENT = b"\xff\xd8", b"\xff\xd9", 0xFE
_JFIF, _PROFILE, _ADOBE = 0xE0, 0xE2, 0xEE
_OF_COLORS = {_PROFILE: b"ICC_PROFILE\0", _ADOBE: b"Adobe"}


def bare_jpeg(content: bytes) -> bytes:
    """A JPEG without EXIF, XMP, comments, thumbnails, and the further pictures or film that phones append."""
    kept, at = [], 0
    while (marker := _MARKER.search(content, at)) and marker[0] != _END:
        start, code = marker.start(), marker[0][1]
        kept.append(content[at:start])
        at = start + 2 + (0 if marker[0] == _START else int.from_bytes(content[start + 2 : start + 4]))
        segment = content[start:at]
        if code == _JFIF and segment.startswith(b"JFIF\0", 4) and len(segment) >= 18:
            kept.append(b"\xff\xe0\0\x10" + segment[4:16] + b"\0\0")
        elif (code < _JFIF and code != _COMMENT) or (code in _OF_COLORS and segment.startswith(_OF_COLORS[code], 4)):
            kept.append(segment)
    return b"".join(kept) + content[at : marker.end() if marker else None]


def detach(stream: Any, pdf: Pdf) -> None:
    """Make a copied stream independent of its source, which may then be closed, and of other pages' images."""
    filters, parameters = listed(entry(stream, "/Filter")), listed(entry(stream, "/DecodeParms"))
    content = stream.read_raw_bytes()
    if filters[-1:] == [Name.DCTDecode]:
        if filters[:-1]:  # They turn the JPEG into text, or compress it again.
            content = pdf.make_stream(content, Filter=filters[:-1], DecodeParms=parameters[: len(filters) - 1])
            content = content.read_bytes()
        own = parameters[len(filters) - 1 :]
        _write(stream, bare_jpeg(content), Name.DCTDecode, own[0] if own else None)
    elif any(entry(each, "/JBIG2Globals") is not None for each in parameters):
        _write(stream, zlib.compress(_jbig2_samples(stream, pdf)), Name.FlateDecode, None)
    else:
        _write(stream, content, entry(stream, "/Filter"), entry(stream, "/DecodeParms"))


def _write(stream: Any, content: bytes, filters: Any, parameters: Any) -> None:
    stream.write(content, filter=filters, decode_parms=parameters, type_check=False)


def _jbig2_samples(image: Any, pdf: Pdf) -> bytes:
    """The decoded rows of a JBIG2 image. Its globals hold the shapes that the scanner cut out of all the pages."""
    with Pdf.new() as alone:
        page, copy = alone.add_blank_page(), imported(image, pdf, alone)
        for key in set(copy.keys()) - {"/Subtype", "/Width", "/Height", "/Filter", "/DecodeParms", "/Length"}:
            del copy[key]
        copy.ColorSpace, copy.BitsPerComponent = Name.DeviceGray, 1
        page.Resources = Dictionary(XObject=Dictionary(Scan=copy))
        page.Contents = Array([alone.make_stream(b"/Scan Do")])
        with closing(pdfium.PdfDocument(saved(alone))) as drawn:
            [scan] = drawn[0].get_objects()
            return np.packbits(np.asarray(scan.get_bitmap().to_pil().convert("L")) > 127, axis=1).tobytes()
