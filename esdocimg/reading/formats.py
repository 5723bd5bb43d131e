"""Tell a file's format by its first bytes."""

from __future__ import annotations

import hashlib
import importlib
import io
import logging
import os
import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, BinaryIO

from esdocimg.errors import EsdocimgError, UnreadableError
from esdocimg.reading.paths import reach

logger = logging.getLogger(__name__)

HEAD_BYTES = 1024

SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "JPEG": rb"\xff\xd8\xff",
        "PNG": rb"\x89PNG\r\n\x1a\n",
        "TIFF": rb"II[*+]\0|MM\0[*+]",
        "GIF": rb"GIF8[79]a",
        "WebP": rb"RIFF....WEBP",
        "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
        "JPEG 2000": rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
        "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avi[fs])",
        "HEIC": rb"....ftyp(he[iv][cxms]|m[is]f1)",
        # Mail and web servers leave lines before the header. One in mid-line belongs to an archive or to prose.
        "PDF": rb"(.*[\r\n])?(\xef\xbb\xbf)?\s*%PDF-\d",
    }.items()
}

# Naming the class skips the import of other plugins, Pillow's own pixel limit, and a phone JPEG's extra frames.
PLUGINS = {
    "JPEG": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    "TIFF": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
    "WebP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "JPEG 2000": ("PIL.Jpeg2KImagePlugin", "Jpeg2KImageFile"),
    "AVIF": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIC": ("pillow_heif", "HeifImageFile"),
}

OFFICE_KINDS = {
    "Word file": ".docx",
    "Word 97 file": ".doc",
    "PowerPoint file": ".pptx",
    "PowerPoint 97 file": ".ppt",
    "text in OpenDocument": ".odt",
    "presentation in OpenDocument": ".odp",
    "drawing in OpenDocument": ".odg",
    "Rich Text file": ".rtf",
}
"""With the suffix that LibreOffice knows each by."""
NO_CONVERTER = "an Office file, which needs LibreOffice"
_OFFICE_SUFFIXES = {suffix: kind for kind, suffix in OFFICE_KINDS.items()} | {
    ".dot": "Word 97 file",
    ".pps": "PowerPoint 97 file",
    **dict.fromkeys((".docm", ".dotx", ".dotm"), "Word file"),
    **dict.fromkeys((".pptm", ".ppsx", ".ppsm", ".potx"), "PowerPoint file"),
}
_OFFICE_PARTS = {"word/": "Word file", "ppt/": "PowerPoint file"}
_OPEN_DOCUMENT = re.compile(rb"application/vnd\.oasis\.opendocument\.(text|presentation|graphics)")
_OPEN_DOCUMENT_SUFFIXES = {b"text": ".odt", b"presentation": ".odp", b"graphics": ".odg"}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

PICTURE_SUFFIX = re.compile(r"\.(pdf|jpe?g|jpe|jfif|png|tiff?|gif|webp|bmp|jp[2fx]|j2[kc]|avif|hei[cf])", re.IGNORECASE)
APPLE_DOUBLE = b"\0\x05\x16\x07"  # The "._scan.pdf" that macOS leaves beside "scan.pdf" on a shared drive.

# Cameras often write faulty metadata, which does not spoil the pixels.
warnings.filterwarnings("ignore", "(Possibly c|C)orrupt EXIF|Truncated File Read|Metadata Warning", module=r"PIL\.")


class NotPictureError(UnreadableError):
    """The file is of another kind, and does not claim to be a picture."""


class LockedError(UnreadableError):
    """The file may be sound, but does not open without its password."""


def open_file(path: str) -> BinaryIO:
    """Open a regular file, without blocking if it turns out to be a pipe or a device."""
    with reach(path) as (name, parent):
        mode = os.stat(name, dir_fd=parent).st_mode
        if not stat.S_ISREG(mode):
            raise NotPictureError("a folder, not a file" if stat.S_ISDIR(mode) else "not a regular file")
        no_wait = getattr(os, "O_NONBLOCK", 0)
        return open(name, "rb", opener=lambda name, flags: os.open(name, flags | no_wait, dir_fd=parent))


def format_of(file: BinaryIO, path: str = "") -> str:
    """A key of SIGNATURES or OFFICE_KINDS. The name decides only what the content leaves open."""
    file.seek(0)
    head = file.read(HEAD_BYTES)
    file.seek(0)
    for name, signature in SIGNATURES.items():
        if signature.match(head):
            return name
    suffix = PurePath(path).suffix
    if kind := _office_kind(file, head, _OFFICE_SUFFIXES.get(suffix.lower())):
        return kind
    if not PICTURE_SUFFIX.fullmatch(suffix) or head.startswith(APPLE_DOUBLE):
        raise NotPictureError("not a PDF or a picture in a known format" if head else "the file is empty")
    if b"%PDF-" in head:
        return "PDF"
    raise UnreadableError(f"named {suffix}, but the content is not a PDF or a picture" if head else "the file is empty")


def _office_kind(file: BinaryIO, head: bytes, named: str | None) -> str | None:
    if head.startswith(b"{\\rtf"):
        return _OFFICE_SUFFIXES[".rtf"]
    if head.startswith(_COMPOUND_FILE):  # Many programs use this container, and so do locked Office files.
        return named
    if not head.startswith(b"PK\3\4"):
        return None
    import zipfile

    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                with archive.open("mimetype") as part:
                    found = _OPEN_DOCUMENT.match(part.read(HEAD_BYTES))
                return _OFFICE_SUFFIXES[_OPEN_DOCUMENT_SUFFIXES[found[1]]] if found else None
    except Exception as error:  # A damaged archive raises all sorts.
        if named:
            raise UnreadableError(f"damaged or truncated {named}") from error
        return None
    finally:
        file.seek(0)
    parts = (kind for start, kind in _OFFICE_PARTS.items() if any(name.startswith(start) for name in names))
    return next(parts, None) if "[Content_Types].xml" in names else None


def open_raster(file: BinaryIO, kind: str) -> Any:
    """A Pillow image of which only the header has been read."""
    module, name = PLUGINS[kind]
    plugin = getattr(importlib.import_module(module), name)
    file.seek(0)
    try:
        return plugin(file)
    except (SyntaxError, ValueError):
        file.seek(0)
        if kind != "PNG" or (start := file.read(HEAD_BYTES).find(b"iCCP") - 4) < 0:
            raise
    # Pillow refuses a PNG whose colour profile is broken, so cut that chunk out.
    file.seek(0)
    head = file.read(start)
    file.seek(start + 12 + int.from_bytes(file.read(4)))
    return plugin(io.BytesIO(head + file.read()))


@contextmanager
def explained(kind: str = "file") -> Iterator[None]:
    """Turn whatever the system or a decoder raises into an UnreadableError that names the cause."""
    try:
        yield
    except (EsdocimgError, ImportError, NameError):  # No file causes the last two.
        raise
    except MemoryError as error:
        raise UnreadableError("not enough memory to read it") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise UnreadableError(os.strerror(error.errno).lower()) from error
        logger.debug("The decoder refused a %s.", kind, exc_info=True)
        raise UnreadableError(f"damaged or truncated {kind}") from error


DIGEST = "sha256"


def digest_of(file: Any) -> str:
    """The FileRecord.digest of a binary file that is open at its start."""
    return hashlib.file_digest(file, DIGEST).hexdigest()
