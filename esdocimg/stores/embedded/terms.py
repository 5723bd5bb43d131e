"""The tantivy index, which leads from terms to catalog rows and stores nothing else."""

from __future__ import annotations

import json
import math
import mmap
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from esdocimg.errors import StoreError
from esdocimg.features.record import Description
from esdocimg.stores.protocol import Ask

FOLDER = "terms"
HEAP_BYTES = 128_000_000


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("row", indexed=True, fast=True)
    builder.add_text_field("filters", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="basic")
    # A long gram seldom comes twice on a page, so counts are not worth their byte each.
    builder.add_text_field("lines", tokenizer_name="grams", index_option="basic")
    builder.add_text_field("profiles", tokenizer_name="grams", index_option="basic")
    return builder.build()


SCHEMA = _schema()


def create(place: Path) -> None:
    place.mkdir()
    tantivy.Index(SCHEMA, str(place))


def open_index(place: Path, ngram: int) -> tantivy.Index:
    index = tantivy.Index.open(str(place))
    index.config_reader(reload_policy="manual")
    index.register_tokenizer("grams", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(ngram, ngram)).build())
    return index


def open_searcher(folder: Path, ngram: int) -> tantivy.Searcher:
    """Also where nothing can be written. tantivy locks a file to open an index, so that gets a folder of links."""
    try:
        return open_index(folder / FOLDER, ngram).searcher()
    except ValueError as error:
        if "Lockfile" not in str(error):
            raise
    link = shutil.copyfile if sys.platform == "win32" else os.symlink
    with tempfile.TemporaryDirectory(prefix="esdocimg-", ignore_cleanup_errors=True) as mirror:
        for file in (folder / FOLDER).iterdir():
            if file.suffix != ".lock":
                link(file, Path(mirror, file.name))
        return open_index(Path(mirror), ngram).searcher()  # It has mapped all its files.


def is_failure(error: BaseException) -> bool:
    """Whether tantivy may have raised it. A panic's class cannot be imported, and is no Exception."""
    return isinstance(error, ValueError) or type(error).__name__ == "PanicException"


def lock(index: tantivy.Index, folder: Path) -> tantivy.IndexWriter:
    try:
        return index.writer(HEAP_BYTES, num_threads=1)
    except ValueError as error:
        if "LockBusy" not in str(error):
            raise
        raise busy(folder) from None


def busy(folder: Path) -> StoreError:
    return StoreError(
        f"Another esdocimg is writing to {folder}. Run this again when it has finished; searching works meanwhile."
    )


def covers(searcher: tantivy.Searcher, count: int, last: int) -> bool:
    """Whether it can hold a catalog's pages, given their number and last row. Terms are always written first."""
    if not count:
        return True
    return searcher.num_docs - count_after(searcher, last) >= count and bool(count_rows(searcher, [last]))


def count_after(searcher: tantivy.Searcher, row: int) -> int:
    return int(searcher.search(rows_after(row), 1).count)  # type: ignore[attr-defined]


def count_rows(searcher: tantivy.Searcher, rows: Sequence[int]) -> int:
    return int(searcher.search(Query.term_set_query(SCHEMA, "row", rows), 1).count)  # type: ignore[attr-defined]


def verify_checksums(folder: Path) -> None:
    """Each of a segment's files ends in JSON with its CRC-32, that JSON's length and a magic number: see footer.rs."""
    segments = {segment["segment_id"].replace("-", "") for segment in json.loads(state(folder))["segments"]}
    for path in (folder / FOLDER).iterdir():
        if path.name.partition(".")[0] in segments and path.suffix != ".del":
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                end = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
                with memoryview(content) as view:
                    if f'"crc":{zlib.crc32(view[:end])}}}'.encode() not in content[end:]:
                        raise ValueError(f"the checksum of {path.name} differs")


def state(folder: Path) -> bytes:
    """Changes with every commit and merge."""
    return (folder / FOLDER / "meta.json").read_bytes()


def segment_sizes(folder: Path) -> list[tuple[int, int]]:
    """Each segment's documents, and how many of them are deleted."""
    segments = json.loads(state(folder))["segments"]
    return [(segment["max_doc"], (segment["deletes"] or {}).get("num_deleted_docs", 0)) for segment in segments]


def document(row: int, filters: Sequence[str], page: Description) -> tantivy.Document:
    result = tantivy.Document()
    result.add_integer("row", row)
    result.add_text("words", " ".join(page.words))
    for field, values in (("filters", filters), ("lines", page.lines), ("profiles", (page.rows, page.columns))):
        for value in values:
            result.add_text(field, value)
    return result


def rows_after(row: int) -> Query:
    return Query.range_query(SCHEMA, "row", tantivy.FieldType.Integer, lower_bound=row + 1)


def restriction(filters: Sequence[str], rows: Sequence[int] | None) -> list[tuple[Occur, Query]]:
    """Clauses that admit only pages with all the filters, and among `rows`, without adding to their scores."""
    queries = [Query.term_query(SCHEMA, "filters", value, "basic") for value in filters]
    if rows is not None:
        queries.append(Query.term_set_query(SCHEMA, "row", rows))
    return [(Occur.Must, Query.const_score_query(query, 0.0)) for query in queries]


def ranking(searcher: tantivy.Searcher, ask: Ask) -> Query:
    """BM25 for symbols, and the sum of the idf for words, whose number says nothing about a page."""
    field, pages = ask.field, searcher.num_docs
    clauses = []
    for term in ask.terms:
        # Most terms occur nowhere, and looking one up costs far less than making a query of it.
        if found := searcher.doc_freq(field, term):
            query = Query.term_query(SCHEMA, field, term, "basic")
            if field == "words":
                query = Query.const_score_query(query, math.log((pages + 1) / (min(found, pages) + 0.5)))
            clauses.append((Occur.Should, query))
    return Query.boolean_query(clauses)


def best_rows(searcher: tantivy.Searcher, query: Query, top: int) -> dict[int, float]:
    """The scores of the best `top` rows and of all that tie with the last, since segment order must not pick."""
    limit = top + 64
    while True:
        hits = searcher.search(query, limit, count=False).hits
        scores = [round(score, 3) for score, _ in hits]  # the order of summing shows in the last digits
        if len(hits) < limit or scores[-1] < scores[top - 1]:
            break
        limit *= 16
    kept = [address for score, (_, address) in zip(scores, hits, strict=True) if score >= scores[:top][-1]]
    rows = searcher.fast_field_values("row", kept)
    return {int(row): score for row, score in zip(rows, scores, strict=False) if row is not None}
