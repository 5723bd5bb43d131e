"""Find the documents whose record cannot be read, since one of them keeps the files from being listed."""

from __future__ import annotations

from functools import lru_cache

from esdocimg.errors import DamagedError
from esdocimg.stores.options import Layout
from esdocimg.stores.protocol import Fault
from esdocimg.stores.server import documents
from esdocimg.stores.server.bulk import Bulk, Seen
from esdocimg.stores.server.client import Client, Json
from esdocimg.stores.server.indices import open_index
from esdocimg.stores.server.paging import scan_hits
from esdocimg.stores.server.pinning import PinnedIndex


def check_records(client: Client, name: str, repair: bool) -> list[Fault]:
    index = open_index(client, name, create=False, layout=Layout())
    faults, spoilt = [], []
    body: Json = {"docvalue_fields": ["record", "path", "document", "page"], "seq_no_primary_term": True}
    for hit in scan_hits(client, index.name, {"exists": {"field": "id"}}, {"id": "asc"}, **body):
        values = {field: each[0] for field, each in hit.get("fields", {}).items()}
        if not _loads(values.get("record", "")):
            problem = f"The record of page {values.get('page', 0)} is damaged"
            note = "the page was removed" if repair else None
            faults.append(Fault(problem, values.get("path"), values.get("document"), repair, note))
            spoilt.append(Seen(hit["sort"][0], hit["_seq_no"], hit["_primary_term"]))
    if spoilt and repair:
        bulk = Bulk(client, PinnedIndex(client, name))
        for page in spoilt:
            bulk.delete(page)
        bulk.flush()
        client.refresh(index.name)
    return faults


@lru_cache(1)
def _loads(record: str) -> bool:
    try:
        documents.record(record)
    except DamagedError:
        return False
    return True
