"""Make the PDF of one part from its plan. That decodes in this process, which must be a worker."""

from __future__ import annotations

import hashlib
import io
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from pikepdf import AttachedFileSpec, Pdf, PdfError, Stream
from pypdfium2 import PdfiumError

from esdocimg.errors import UnreadableError
from esdocimg.reading import OpenFiles
from esdocimg.reading.formats import explained
from esdocimg.reading.pdf import PdfDecoder
from esdocimg.reading.pixels import orientation, pixel_tallness
from esdocimg.splitting.copying import copy_pages
from esdocimg.splitting.fields import is_signed
from esdocimg.splitting.locks import PartLock
from esdocimg.splitting.objects import entry, saved
from esdocimg.splitting.pictures import add_jpeg, add_pixels, cut_out
from esdocimg.splitting.plans import PartPlan, Piece
from esdocimg.splitting.sources import PdfFile, PictureFile, SourceFile, open_source
from esdocimg.stacks.sheets import Sheet
from esdocimg.workers.child import sign_of_life

logger = logging.getLogger(__name__)

PROOF_PIXELS = 120_000
"""A copied page is drawn at this area, and must then equal its original pixel for pixel."""
_TURNS = {1: 0, 3: 180, 6: 90, 8: 270}
"""The EXIF orientations that are no mirror image, in degrees clockwise."""


class Bound(NamedTuple):
    """A finished part."""

    content: bytes
    losses: set[str]
    """A sentence for each thing in its sources that no part can hold."""


class Binder:
    """Makes one part after another. The last few files stay open."""

    def __init__(self, password: str | None) -> None:
        self._password, self._files = password, OpenFiles[SourceFile]()

    def bind(self, plan: PartPlan) -> Iterator[Bound]:
        try:
            whole = self._whole_file(plan)
            yield self._assembled(plan) if whole is None else Bound(whole, set())
        except (PdfError, PdfiumError) as error:
            raise UnreadableError("damaged PDF: a page can be neither copied nor drawn") from error

    def close(self) -> None:
        self._files.close()

    def _open(self, path: str) -> SourceFile:
        return self._files.get(path, partial(open_source, path, self._password))

    def _whole_file(self, plan: PartPlan) -> bytes | None:
        """The PDF that holds just the part's pages, if it needs no change, or a change would void its signature."""
        if len(paths := {piece.sheet.path for piece in plan.pieces}) > 1 or plan.shared:
            return None
        file, numbers = self._open(*paths), [piece.sheet.number for piece in plan.pieces]
        for source in file.family():
            if isinstance(source, PdfFile) and list(source.all_numbers) == sorted(set(numbers)):
                if any(each.password for each in _around(file, source)) and not source.password:
                    return None
                tidy = numbers == list(source.all_numbers) and not any(each.turn or each.cut for each in plan.pieces)
                signed = source.pdf is not None and is_signed(source.pdf)
                return source.content() if tidy or signed else None
        return None

    def _assembled(self, plan: PartPlan) -> Bound:
        """Where qpdf repairs a file otherwise than PDFium, a copy may lack print or be another page. It is drawn."""
        to_draw: set[Sheet] = set()
        while failed := (draft := self._draft(plan, to_draw)).failed():
            to_draw |= failed
        return Bound(draft.finish(), draft.losses)

    def _draft(self, plan: PartPlan, to_draw: set[Sheet]) -> _Draft:
        draft = _Draft(plan, to_draw)
        by_file = defaultdict(list)
        for at, piece in enumerate(plan.pieces):
            by_file[piece.sheet.path].append(at)
        for path, places in by_file.items():
            for source in (file := self._open(path)).family():
                if own := [at for at in places if plan.pieces[at].sheet.number in source.numbers]:
                    for each in _around(file, source):
                        draft.lock.add(each)
                    draft.add(source, own)
        return draft


def _around(file: SourceFile, source: SourceFile) -> list[PdfFile]:
    """The PDFs in a file of the stack that are `source` or hold it."""
    return [each for each in file.family() if isinstance(each, PdfFile) and source.numbers.start in each.all_numbers]


class _Draft:
    """A part in the making. Until it is finished, its pages lie source by source, and are not turned."""

    def __init__(self, plan: PartPlan, to_draw: set[Sheet]) -> None:
        self._plan, self._to_draw, self._pdf = plan, to_draw, Pdf.new()
        self._places: list[int] = []
        """For each page, that of its piece in the plan."""
        self._proofs: dict[int, bytes] = {}
        """For each copied page, by its index, how its original looks."""
        self._failed: set[Sheet] = set()
        self._version = "1.4"
        self.lock = PartLock()
        self.losses: set[str] = set()

    def add(self, source: SourceFile, places: list[int]) -> None:
        """Append the pieces that are at these places in the plan."""
        pieces = {at: self._plan.pieces[at] for at in places}
        if isinstance(source, PdfFile) and source.pdf is not None:
            whole = {piece.sheet.number for piece in pieces.values() if piece.sheet not in self._plan.shared}
            copied = {at: piece for at, piece in pieces.items() if self._can_copy(source, piece, whole)}
            if copied:
                self._copy(source, source.pdf, copied)
            self._attach(source, source.pdf, pieces[places[0]].sheet, whole)
            pieces = {at: piece for at, piece in pieces.items() if at not in copied}
        for at, piece in pieces.items():
            self._draw(source, piece)
            self._places.append(at)
            sign_of_life()

    def failed(self) -> set[Sheet]:
        """The sheets that could not be copied, or whose copy does not look like them."""
        if self._failed or not self._proofs:
            return self._failed
        with closing(PdfDecoder(io.BytesIO(self._saved()), None)) as copy:
            wrong = (index for index, proof in self._proofs.items() if _proof(copy, index) != proof)
            return {self._plan.pieces[self._places[index]].sheet for index in wrong}

    def finish(self) -> bytes:
        pages = dict(zip(self._places, self._pdf.pages, strict=True))
        for at, page in pages.items():
            if turn := self._plan.pieces[at].turn:
                page.rotate(turn, relative=True)
        if self._places != sorted(self._places):
            del self._pdf.pages[:]
            for at in sorted(pages):
                self._pdf.pages.append(pages[at])
        return self._saved(encryption=self.lock.encryption())

    def _saved(self, **options: object) -> bytes:
        return saved(self._pdf, min_version=self._version, progress=lambda _: sign_of_life(), **options)

    def _can_copy(self, source: PdfFile, piece: Piece, whole: set[int]) -> bool:
        if piece.cut or piece.sheet in self._to_draw:
            return False
        first = source.numbers.start
        return all(first + index in whole for index in source.crops.siblings(piece.sheet.number - first))

    def _copy(self, source: PdfFile, pdf: Pdf, pieces: dict[int, Piece]) -> None:
        indices = [piece.sheet.number - source.numbers.start for piece in pieces.values()]
        for at, index in zip(pieces, indices, strict=True):
            if proof := _proof(source.decoder, index):
                self._proofs[len(self._places)] = proof
            self._places.append(at)
        try:
            copy_pages(self._pdf, pdf, indices)
        except Exception:  # Malformed objects raise all sorts.
            logger.debug("Pages of %s cannot be copied.", source.name, exc_info=True)
            self._failed |= {piece.sheet for piece in pieces.values()}
        self._version = max(self._version, pdf.pdf_version)

    def _attach(self, source: PdfFile, pdf: Pdf, sheet: Sheet, whole: set[int]) -> None:
        """Give the part what belongs to a file as a whole, if no other part has print of that file."""
        attachments = {} if source.members else dict(pdf.attachments.items())
        blank = {each.number for each in self._plan.blank if each.path == sheet.path}
        if whole <= blank and not blank.issuperset(source.all_numbers):
            return
        if not (whole | blank).issuperset(source.all_numbers):
            for lost, what in ((is_signed(pdf), "its digital signature"), (attachments, "the files attached to it")):
                if lost:
                    self.losses.add(f"{sheet.name} is split among several files, and none of them has {what}.")
            return
        if is_signed(pdf):
            self._attach_file(f"{PurePath(source.name).stem}.pdf", source.content())
        for name, attachment in attachments.items():
            if isinstance(stream := entry(attachment.obj, "/EF", "/F") or entry(attachment.obj, "/EF", "/UF"), Stream):
                self._attach_file(attachment.filename or name, stream.read_bytes())

    def _attach_file(self, name: str, content: bytes) -> None:
        attachments = self._pdf.attachments
        key = f"{name} ({len(attachments) + 1})" if name in attachments else name
        attachments[key] = AttachedFileSpec(self._pdf, content, filename=name)

    def _draw(self, source: SourceFile, piece: Piece) -> None:
        number = piece.sheet.number
        if isinstance(source, PictureFile) and source.kind == "JPEG" and not piece.cut:
            header = source.header(number)
            if header.mode in ("L", "RGB") and orientation(header) in _TURNS and pixel_tallness(header) == 1:
                add_jpeg(self._pdf, source.content(), header, source.scale(number))
                self._pdf.pages[-1].Rotate = _TURNS[orientation(header)]
                return
        picture, scale = source.draw(number)
        if piece.cut:
            picture = cut_out(picture, piece.outline, piece.erased)
        add_pixels(self._pdf, picture, scale, lossless=isinstance(source, PictureFile) and not piece.cut)


def _proof(decoder: PdfDecoder, index: int) -> bytes | None:
    """A digest of how a page looks, or None if it cannot be drawn."""
    sign_of_life()
    try:
        with explained("PDF"):
            return hashlib.blake2b(decoder.render(index, PROOF_PIXELS, False).tobytes()).digest()
    except UnreadableError:
        return None
