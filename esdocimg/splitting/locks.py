"""Lock a part as the files were locked that its pages come from."""

from __future__ import annotations

import secrets
from dataclasses import dataclass

from pikepdf import Encryption, Permissions

from esdocimg.splitting.sources import PdfFile


@dataclass
class PartLock:
    """The strictest of the locks that it was given."""

    password: str | None = None
    allowed: Permissions | None = None

    def add(self, source: PdfFile) -> None:
        self.password = self.password or source.password
        if source.pdf is not None and source.pdf.is_encrypted:
            theirs = source.pdf.allow
            self.allowed = Permissions(*map(all, zip(theirs, self.allowed or theirs, strict=True)))

    def encryption(self) -> Encryption | None:
        """AES-256. The owner's password is not known, so one that nobody has keeps the restrictions in force."""
        if not (self.password or self.allowed):
            return None
        allowed = self.allowed or Permissions(modify_assembly=True)
        return Encryption(owner=secrets.token_hex(16), user=self.password or "", allow=allowed)
