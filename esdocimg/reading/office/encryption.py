"""Tell an Office file that needs a password from a damaged one, which LibreOffice does not."""

from __future__ import annotations

import zipfile
from typing import BinaryIO

import olefile

_WORD_ENCRYPTED = 0x0100
"""`fEncrypted`, among the flags at byte 10 of the FibBase: [MS-DOC] 2.5.2."""
_POWERPOINT_ENCRYPTED = 0xF3D1C4DF
"""The `headerToken` at byte 12 of the CurrentUserAtom: [MS-PPT] 2.3.2."""
_MANIFEST_BYTES = 1 << 20


def is_encrypted(file: BinaryIO) -> bool:
    """Whether a Word, PowerPoint or OpenDocument file says of itself that it is encrypted."""
    file.seek(0)
    try:
        if file.read(len(olefile.MAGIC)) == olefile.MAGIC:
            return _compound_encrypted(olefile.OleFileIO(file))
        with zipfile.ZipFile(file) as archive, archive.open("META-INF/manifest.xml") as manifest:
            return b"encryption-data" in manifest.read(_MANIFEST_BYTES)
    except Exception:  # A damaged container raises all sorts.
        return False


def _compound_encrypted(container: olefile.OleFileIO) -> bool:
    def number(stream: str, start: int, end: int) -> int:
        return (
            int.from_bytes(container.openstream(stream).read(end)[start:], "little") if container.exists(stream) else 0
        )

    return (
        container.exists(
            "EncryptedPackage"
        )  # A locked .docx or .pptx is no longer a ZIP archive: [MS-OFFCRYPTO] 2.3.4.4.
        or bool(number("WordDocument", 10, 12) & _WORD_ENCRYPTED)
        or number("Current User", 12, 16) == _POWERPOINT_ENCRYPTED
    )
