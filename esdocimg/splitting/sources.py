"""The files that a stack's sheets come from, open for copying. They decode in this process, which must be a worker."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import PurePath

import pikepdf
import pypdfium2 as pdfium
from PIL import ExifTags, Image

from esdocimg.arrays import Rgb
from esdocimg.reading.documents import open_content
from esdocimg.reading.formats import OFFICE_KINDS, explained, format_of
from esdocimg.reading.limits import MAX_PIXELS, QUERY_BYTES
from esdocimg.reading.office import to_pdf
from esdocimg.reading.pdf import PdfDecoder
from esdocimg.reading.raster import RasterDecoder
from esdocimg.splitting.crops import Crops
from esdocimg.splitting.paper import scanned_scale

DPI = 300
"""A PDF's page is drawn at this, or as finely as its scan."""
MOST_PIXELS = 35_000_000
"""Unless its scan has more, a page beyond A2 is drawn more coarsely."""
_OF_A_CAMERA = {ExifTags.Base.ExposureTime, ExifTags.Base.FNumber, ExifTags.Base.FocalLength}


class SourceFile:
    """A file of the stack, or a member of a portfolio in it."""

    numbers: range
    """Its own pages, as the stack's file counts them."""
    members: tuple[SourceFile, ...] = ()

    def __init__(self, content: str | bytes, name: str) -> None:
        self._content, self.name = content, name

    def content(self) -> bytes:
        with open_content(self._content) as file:
            return file.read()

    def family(self) -> Iterator[SourceFile]:
        """This file, and then those within it."""
        yield self
        for member in self.members:
            yield from member.family()

    @property
    def all_numbers(self) -> range:
        """Its own pages and those of its members."""
        return range(self.numbers.start, (self.members[-1].all_numbers if self.members else self.numbers).stop)

    def draw(self, number: int) -> tuple[Rgb, float | None]:
        """A page's pixels, and the points of one of them, if that is known."""
        raise NotImplementedError


class PictureFile(SourceFile):
    def __init__(self, content: str | bytes, name: str, first: int, kind: str, opened: ExitStack) -> None:
        super().__init__(content, name)
        self.kind, self._decoder = kind, RasterDecoder(opened.enter_context(open_content(content)), kind, QUERY_BYTES)
        self.numbers = range(first, first + self._decoder.pages)

    def header(self, number: int) -> Image.Image:
        return self._decoder.header(number - self.numbers.start)

    def scale(self, number: int) -> float | None:
        """The points of one pixel, if the file tells the truth about that. A fax's pixels are made square."""
        header = self.header(number)
        with suppress(Exception):  # Broken metadata raises all sorts.
            if not _OF_A_CAMERA & header.getexif().get_ifd(ExifTags.IFD.Exif).keys():
                across, down = map(float, header.info["dpi"])
                dpi = max(across, down)
                return scanned_scale((round(header.width * dpi / across), round(header.height * dpi / down)), dpi)
        return None

    def draw(self, number: int) -> tuple[Rgb, float | None]:
        scale, header = self.scale(number), self.header(number)
        across, down = map(float, header.info["dpi"]) if scale else (1, 1)
        area = math.prod(header.size) * max(across / down, down / across)
        with explained(self.kind):
            picture = self._decoder.render(number - self.numbers.start, MAX_PIXELS, False)
        return picture, scale and scale * math.sqrt(area / math.prod(picture.shape[:2]))


class PdfFile(SourceFile):
    def __init__(self, content: str | bytes, name: str, first: int, password: str | None, opened: ExitStack) -> None:
        super().__init__(content, name)
        self._opened = opened
        file = opened.enter_context(open_content(content))
        self.decoder = opened.enter_context(closing(PdfDecoder(file, password)))
        self.password = password if self.decoder.locked else None
        """The password that it takes to open this file."""
        self.numbers = range(first, first + self.decoder.pages)

    @cached_property
    def pdf(self) -> pikepdf.Pdf | None:
        """None if the file is so damaged that qpdf finds other pages in it than PDFium, by which it was sorted."""
        # Before AES-256, a password was in Latin-1. PDFium tries both.
        for encoding in ("utf-8", "latin-1"):
            with suppress(pikepdf.PasswordError, pikepdf.PdfError, UnicodeError):
                file = self._opened.enter_context(open_content(self._content))
                pdf = self._opened.enter_context(pikepdf.open(file, password=(self.password or "").encode(encoding)))
                return pdf if len(pdf.pages) == len(self.numbers) else None
        return None

    @cached_property
    def crops(self) -> Crops:
        return Crops(self._geometry)

    @cached_property
    def _geometry(self) -> pdfium.PdfDocument:
        file = self._opened.enter_context(open_content(self._content))
        return self._opened.enter_context(closing(pdfium.PdfDocument(file, password=self.password)))

    def draw(self, number: int) -> tuple[Rgb, float | None]:
        index = number - self.numbers.start
        with explained("PDF"), closing(self._geometry[index]) as page:
            area = math.prod(page.get_size())
            scans = [math.prod(each.get_px_size()) for each in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])]
        pixels = min(MAX_PIXELS, max([min(MOST_PIXELS, round(area * (DPI / 72) ** 2)), *scans]))
        with explained("PDF"):
            picture = self.decoder.render(index, pixels, False)
        return picture, math.sqrt(area / math.prod(picture.shape[:2]))


@contextmanager
def open_source(path: str, password: str | None) -> Iterator[SourceFile]:
    with ExitStack() as opened:
        with explained():
            source = _opened(path, PurePath(path).name, 1, password, opened)
        yield source


def _opened(content: str | bytes, name: str, first: int, password: str | None, opened: ExitStack) -> SourceFile:
    with open_content(content) as file:
        kind = format_of(file, content if isinstance(content, str) else "")
        if kind in OFFICE_KINDS:
            content, kind = to_pdf(file, OFFICE_KINDS[kind]).read(), "PDF"
    if kind != "PDF":
        return PictureFile(content, name, first, kind, opened)
    source = PdfFile(content, name, first, password, opened)
    for index, member in enumerate(source.decoder.members):
        source.members += (_opened(source.decoder.member(index), member, source.all_numbers.stop, password, opened),)
    return source
