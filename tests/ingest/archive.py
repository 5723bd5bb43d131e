"""A folder and the store that follows it, in terms of names within the folder."""

import hashlib
import os

from esdocimg.features.record import Description
from esdocimg.ingest import index_paths
from esdocimg.ingest.places import Places
from esdocimg.ingest.stamps import stamp_of
from esdocimg.stores.protocol import FileRecord
from esdocimg.stores.versions import edited
from tests.reading.samples import text_pdf

SOURCE = "here"
PLANTED = Description((), "", "", (0.0,) * 15, b"", b"planted", b"")
"""No real description is like this, so it shows that a page was not described again."""


class Archive:
    def __init__(self, folder, store):
        self.folder, self.store = folder, store
        folder.mkdir(exist_ok=True)

    def write(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def plant(self, pages_by_name, tags=(), source=SOURCE):
        """Make files, and store them as indexing would have, without the time that describing takes."""
        with self.store.writer() as writer:
            for name, pages in pages_by_name.items():
                content = text_pdf(*[name] * pages)
                path = self.write(name, content)
                digest = hashlib.sha256(content).hexdigest()
                place = Places().of_file(str(path))
                file = FileRecord(source, str(path), stamp_of(path.stat()), digest, pages, tags, place=place)
                writer.put(edited(file, None, tags, {}), [PLANTED] * pages)

    def index(self, name="", **options):
        """Each name's status. The whole outcomes are left in `outcomes`."""
        outcomes = list(index_paths(self.store, self.folder / name, **{"source": SOURCE, "workers": 1, **options}))
        self.outcomes = {self.name(outcome.path): outcome for outcome in outcomes}
        assert len(self.outcomes) == len(outcomes)
        return {name: outcome.status for name, outcome in self.outcomes.items()}

    def name(self, path):
        return os.path.relpath(path, self.folder)

    def files(self, source=SOURCE):
        return {self.name(file.path): file for file in self.store.files(source)}

    def pages(self, source=SOURCE):
        return {name: file.pages for name, file in self.files(source).items()}

    def descriptions(self, name):
        return list(self.store.descriptions(self.files()[name]))
