"""Merge the term index's small segments, since a search looks up each of its terms in every one.

tantivy-py has no call for that. But tantivy merges the segments of up to 10,000 documents by itself as soon as
there are eight, so segments of one empty document make up the number.
"""

from __future__ import annotations

from pathlib import Path

import tantivy

from esdocimg.stores.embedded import terms

_SMALL = 10_000
_QUORUM = 8
_NO_ROW = 0

WORTHWHILE = 0.2
"""A merge rewrites all the small segments, so it follows only a run that added this share of their pages."""
LEAST_PAGES = 50


def merge(index: tantivy.Index, folder: Path, added: int) -> None:
    small = [size for size, _ in terms.segment_sizes(folder) if size <= _SMALL]
    if len(small) < 2 or added < max(WORTHWHILE * sum(small), LEAST_PAGES):
        return
    writer = terms.lock(index, folder)
    for _ in range(_QUORUM - len(small)):
        filler = tantivy.Document()
        filler.add_integer("row", _NO_ROW)
        writer.add_document(filler)
        writer.commit()
    writer.wait_merging_threads()

    writer = terms.lock(index, folder)
    writer.delete_documents_by_term("row", _NO_ROW)
    writer.commit()
    writer.wait_merging_threads()
