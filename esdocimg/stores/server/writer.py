"""Replace a file's pages on a server, which has no transactions.

New pages are written beside the old, and the old are deleted only when all the new are in. A run that is cut short
leaves a file with too few pages or with two versions, and `files` reports either as incomplete.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from esdocimg.errors import StoreError
from esdocimg.features.record import Description
from esdocimg.stores import keys
from esdocimg.stores.options import Layout
from esdocimg.stores.protocol import FileRecord
from esdocimg.stores.server import documents
from esdocimg.stores.server.bulk import Bulk
from esdocimg.stores.server.client import Client, encode
from esdocimg.stores.server.indices import open_index
from esdocimg.stores.server.paging import scan

_FILES_A_QUERY = 5000


@contextmanager
def writing(client: Client, index: str) -> Iterator[ServerWriter]:
    writer = ServerWriter(client, index)
    client.patient = True
    try:
        try:
            yield writer
        except BaseException:
            client.patient = False
            if not client.failing:
                with suppress(StoreError):  # the first failure is the one to report
                    writer.commit()
            raise
        writer.commit()
    finally:
        client.patient = False


class ServerWriter:
    def __init__(self, client: Client, index: str) -> None:
        self._client, self._index = client, index
        self._bulk = Bulk(client, index)
        self._wanted: dict[str, str | None] = {}
        """For each file put or removed since the last commit, the one version to keep."""
        self._written = False

    def put(self, file: FileRecord, pages: Iterable[Description]) -> None:
        shared, content = documents.file_fields(file), keys.content_key(file)
        if self._wanted.get(shared["file"]) is not None:  # its pages may be waiting under the ids that come now
            self.commit()
        if not self._written:  # were the index gone, a bulk request would make another with the wrong mappings
            open_index(self._client, self._index, create=False, layout=Layout())
        self._bulk.created.clear()
        self._written = True
        ids = []
        try:
            for number, page in zip(range(1, file.pages + 1), pages, strict=True):
                ids.append(keys.page_id(content, number))
                self._bulk.index(ids[-1], encode(shared | documents.page_fields(ids[-1], number, page)))
        except BaseException:
            self._bulk.take_back(ids)
            raise
        self._wanted[shared["file"]] = shared["version"]

    def remove(self, file: FileRecord) -> None:
        self._written = True
        self._wanted[keys.file_key(file)] = None

    def commit(self) -> None:
        if not self._written:
            return
        self._publish()
        files = list(self._wanted)
        stale = False
        for start in range(0, len(files), _FILES_A_QUERY):
            for page_id in self._stale_pages(files[start : start + _FILES_A_QUERY]):
                self._bulk.delete(page_id)
                stale = True
        if stale:
            self._publish()
        self._wanted.clear()
        self._written = False

    def _publish(self) -> None:
        self._bulk.flush()
        self._client.refresh(self._index)

    def _stale_pages(self, files: list[str]) -> Iterator[str]:
        versions = [version for file in files if (version := self._wanted[file]) is not None]
        query = {"bool": {"filter": {"terms": {"file": files}}, "must_not": {"terms": {"version": versions}}}}
        return (page_id for (page_id,) in scan(self._client, self._index, query, [{"id": "asc"}]))
