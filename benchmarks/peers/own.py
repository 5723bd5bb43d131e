"""esdocimg, on an embedded store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import Peer, cpu
from benchmarks.shelves import Page, Query
from esdocimg import Library
from esdocimg.features.legibility import read_legibly
from esdocimg.features.page import describe
from esdocimg.features.record import Description
from esdocimg.reading.documents import open_document
from esdocimg.stores import open_store
from esdocimg.stores.protocol import FileRecord

REPEATS = 5
"""The timed pages are indexed this many times, so that the one commit does not outweigh them."""


@contextmanager
def esdocimg(files: list[Path], store: Path | None, timed: list[Page], compare: bool) -> Iterator[Peer]:
    with TemporaryDirectory() as folder, Library(store or Path(folder) / "all") as library:
        library.index(files)

        def search(query: Query) -> tuple[str, int] | None:
            hits = library.search(query.picture, compare=compare).hits
            return (Path(hits[0].path).name, hits[0].page) if hits else None

        status = library.status()
        yield Peer(search, status.pages, _indexing_seconds(Path(folder) / "timed", timed), status.bytes / status.pages)


def _indexing_seconds(folder: Path, timed: list[Page]) -> float:
    """What `index` spends on a page: rendering, describing and storing it."""
    next(_described(timed))
    with closing(open_store(folder, create=True)) as store:
        start = cpu()
        with store.writer() as writer:
            for repeat in range(REPEATS):
                writer.put(
                    FileRecord("benchmark", f"/{repeat}.pdf", "", f"{repeat:032}", len(timed)), _described(timed)
                )
        return (cpu() - start) / REPEATS / len(timed)


def _described(pages: list[Page]) -> Iterator[Description]:
    for file, group in groupby(pages, lambda page: page.file):
        with open_document(str(file)) as document:
            for page in group:
                yield describe(*read_legibly(partial(document.read, page.number)))
