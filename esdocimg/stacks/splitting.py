"""Cut a stack into a PDF for each document. Pages of PDFs and JPEG files are copied as they are."""

from __future__ import annotations

import io
import math
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import PureWindowsPath
from typing import Any, BinaryIO, NamedTuple

from PIL import Image

from esdocimg.comparison.pages import FULL_PIXELS
from esdocimg.errors import UsageError
from esdocimg.reading.documents import open_content
from esdocimg.reading.formats import PLUGINS, explained, format_of, open_raster
from esdocimg.reading.limits import MAX_PIXELS
from esdocimg.reading.pictures import named
from esdocimg.reading.pixels import ORIENTATION
from esdocimg.stacks.records import SortedDocument
from esdocimg.stacks.sheets import Sheet, SheetReader, Stack, sheets_of
from esdocimg.text import plain
from esdocimg.workers import ordered_map

REST = "unsorted"
NAME_BYTES = 180
A4_POINTS = 595 * 842
LEAST_DPI = 100
"""Cameras and screens claim less, whatever they show. Such a picture gets the area of A4."""
SPARED = 0.98
"""Pages are written anew only where that leaves less than this share of the file."""
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_TURNS = {1: 0, 3: 180, 6: 90, 8: 270}
"""The EXIF orientations that are no mirror image, in degrees clockwise."""


class Part(NamedTuple):
    name: str
    """A plain file name, which no other part has."""
    stack_pages: list[int]
    content: bytes


def split(stack: Stack, documents: Sequence[SortedDocument], password: str | None) -> Generator[Part, None, None]:
    """Every page is in exactly one part. One that shows pages of several documents goes with the rest."""
    with sheets_of(stack, password) as sheets:
        holders = Counter(number for each in documents for number in each.stack_pages)
        if max(holders, default=0) > len(sheets):
            raise UsageError("These documents were not sorted from this stack, which has fewer pages.")
        plans = [
            (_stem(each.path), [n for n in each.stack_pages if holders[n] == 1]) for each in documents if each.path
        ]
        taken = {number for _, numbers in plans for number in numbers}
        plans.append((REST, [number for number in range(1, len(sheets) + 1) if number not in taken]))
        plans = [plan for plan in plans if plan[1]]
        tasks = ([sheets[number - 1] for number in numbers] for _, numbers in plans)
        names: set[str] = set()
        with closing(ordered_map(partial(_Binder, password), _Binder.bind, tasks, 1)) as answers:
            for (stem, numbers), (bound, values) in zip(plans, answers, strict=True):
                with named(bound[0].name):
                    [content] = values
                yield Part(_unique(stem, names), numbers, content)


def _stem(path: str) -> str:
    """A stored name may be any text. This is a name that every file system takes, and that leads nowhere else."""
    stem = re.sub(r'[<>:"/\\|?*]', "_", plain(PureWindowsPath(path).stem))
    stem = stem.encode()[:NAME_BYTES].decode(errors="ignore").strip(". -")
    return f"_{stem}" if _RESERVED.fullmatch(stem) else stem or "document"


def _unique(stem: str, names: set[str]) -> str:
    name, number = f"{stem}.pdf", 1
    while name.casefold() in names:
        name = f"{stem} ({(number := number + 1)}).pdf"
    names.add(name.casefold())
    return name


class _Binder:
    """It decodes in this process, and so belongs in a worker."""

    def __init__(self, password: str | None) -> None:
        self._password, self._reader = password, SheetReader(password)

    def bind(self, sheets: list[Sheet]) -> Iterator[bytes | None]:
        """Each None is a sign of life."""
        import pypdfium2 as pdfium

        with closing(pdfium.PdfDocument.new()) as pdf, explained():
            for path, run in groupby(sheets, lambda sheet: sheet.path):
                with open_content(path) as file:
                    kind = format_of(file, path)
                    yield from (self._add_pdf if kind == "PDF" else self._add_other)(pdf, file, kind, run)
            whole, own = _saved(pdf), _without_others(pdf)
        yield own if len(own) < SPARED * len(whole) else whole

    def _add_pdf(self, pdf: Any, file: BinaryIO, kind: str, sheets: Iterable[Sheet]) -> Iterator[None]:
        from esdocimg.reading.pdf import PdfDecoder

        with closing(PdfDecoder(file, self._password)) as source:
            for own, run in groupby(sheets, lambda sheet: sheet.number <= source.pages):
                if own:
                    source.copy_pages(pdf, [sheet.number - 1 for sheet in run])
                else:  # They are of a portfolio's members.
                    yield from self._add_other(pdf, file, kind, run)

    def _add_other(self, pdf: Any, file: BinaryIO, kind: str, sheets: Iterable[Sheet]) -> Iterator[None]:
        import pypdfium2 as pdfium

        header = open_raster(file, kind) if kind in PLUGINS else None
        dpi = float(max(header.info.get("dpi", (0,)))) if header else 0
        turn = _TURNS.get(header.getexif().get(ORIENTATION, 1)) if header and kind == "JPEG" else None
        for sheet in sheets:
            if header and turn is not None and header.mode in ("L", "RGB"):
                file.seek(0)
                image = pdfium.PdfImage.new(pdf)
                image.load_jpeg(io.BytesIO(file.read()), inline=True)
                _add_page(pdf, image, header.size, dpi, turn)
            else:
                self._add_decoded(pdf, sheet, MAX_PIXELS if header else FULL_PIXELS, dpi)
            yield None

    def _add_decoded(self, pdf: Any, sheet: Sheet, pixels: int, dpi: float) -> None:
        """Without loss."""
        import pypdfium2 as pdfium

        page = self._reader.read(sheet, pixels)
        picture = Image.fromarray(page[..., 0] if (page == page[..., :1]).all() else page)
        image = pdfium.PdfImage.new(pdf)
        image.set_bitmap(pdfium.PdfBitmap.from_pil(picture))
        _add_page(pdf, image, picture.size, dpi, 0)


def _saved(pdf: Any) -> bytes:
    pdf.save(content := io.BytesIO())
    return content.getvalue()


def _without_others(pdf: Any) -> bytes:
    """Some writers give every page the resources of all, which would put other people's scans in this file.

    A page that is written anew names only what it draws, and a copy of it takes only what it names.
    """
    import pypdfium2 as pdfium

    scanned = {pdfium.raw.FPDF_PAGEOBJ_IMAGE, pdfium.raw.FPDF_PAGEOBJ_TEXT, pdfium.raw.FPDF_PAGEOBJ_FORM}
    for page in pdf:
        with closing(page):
            objects = list(page.get_objects(max_depth=1))
            if all(each.type in scanned for each in objects):
                for each in objects:
                    each.transform(pdfium.PdfMatrix())
                page.gen_content()
    with closing(pdfium.PdfDocument.new()) as copy:
        copy.import_pages(pdf)
        return _saved(copy)


def _add_page(pdf: Any, image: Any, size: tuple[int, int], dpi: float, turn: int) -> None:
    import pypdfium2 as pdfium

    scale = 72 / dpi if dpi >= LEAST_DPI else math.sqrt(A4_POINTS / math.prod(size))
    width, height = size[0] * scale, size[1] * scale
    image.set_matrix(pdfium.PdfMatrix().scale(width, height))
    with closing(pdf.new_page(width, height)) as page:
        page.insert_obj(image)
        page.set_rotation(turn)
        page.gen_content()
