"""Keep a store in step with files and folders."""

from esdocimg.ingest.indexing import index_paths
from esdocimg.ingest.outcomes import Outcome, Progress
from esdocimg.ingest.source import default_source
from esdocimg.ingest.transfer import copy_store, remove_paths
from esdocimg.ingest.walking import stored_path
from esdocimg.ingest.watching import watch

__all__ = ["Outcome", "Progress", "copy_store", "default_source", "index_paths", "remove_paths", "stored_path", "watch"]
