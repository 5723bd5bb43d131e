"""Keep a store in step with files, folders, documents and another index."""

from esdocimg.ingest.adding import NewDocument, add_documents
from esdocimg.ingest.indexing import index_paths
from esdocimg.ingest.outcomes import Outcome, Progress
from esdocimg.ingest.transfer import copy_store, remove_files
from esdocimg.ingest.walking import stored_path, stored_paths
from esdocimg.ingest.watching import watch

__all__ = [
    "NewDocument",
    "Outcome",
    "Progress",
    "add_documents",
    "copy_store",
    "index_paths",
    "remove_files",
    "stored_path",
    "stored_paths",
    "watch",
]
