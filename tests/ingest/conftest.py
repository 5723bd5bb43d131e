from contextlib import closing

import pytest

from esdocimg.stores import open_store
from tests.ingest.archive import Archive


@pytest.fixture
def archive(tmp_path):
    """An empty folder and an embedded store."""
    with closing(open_store(tmp_path / "store", create=True)) as store:
        yield Archive(tmp_path / "docs", store)


@pytest.fixture
def mounted(monkeypatch):
    """The folders that the system lists as mount points."""
    points = set()
    monkeypatch.setattr("esdocimg.ingest.places.mounts", lambda: dict.fromkeys(map(str, points)))
    return points
