from contextlib import closing

import pytest

from esdocimg.stores import open_store
from tests.ingest.archive import Archive


@pytest.fixture
def archive(tmp_path):
    """An empty folder and an embedded store."""
    with closing(open_store(tmp_path / "store", create=True)) as store:
        yield Archive(tmp_path / "docs", store)
