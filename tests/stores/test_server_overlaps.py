"""What another run, or an administrator, does between two requests of a writer."""

from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest

from esdocimg.errors import StoreError
from esdocimg.stores import open_store, set_up
from esdocimg.stores.versions import edited
from tests.stores.made_pages import QUICK, make_pages, put, record


@pytest.fixture
def location(proxy):
    return "opensearch+" + proxy.url


def before_request(proxy, number, action):
    def fault(request, forward):
        action()
        return forward(request)

    proxy.heal()
    return proxy.inject(fault, "_bulk|_search", skip=number, times=1)


def write(store, path, digest, *tags):
    with store.writer() as writer:
        writer.put(edited(record(path, len(digest), digest=digest), None, tags, {}), make_pages(digest, len(digest)))


@pytest.mark.parametrize("theirs", ["our", "theirs", None], ids=["same content", "other content", "removal"])
def test_another_writer_at_any_moment_leaves_one_whole_version(
    proxy, store, server_url, index_name, monkeypatch, theirs
):
    def interfere():
        if theirs:
            write(other, path, theirs, "tax")
        else:
            with other.writer() as writer:
                writer.remove(record(path))

    monkeypatch.setattr("esdocimg.stores.server.bulk.BATCH_BYTES", 4000)
    with closing(open_store(f"opensearch+{server_url}", index=index_name, connection=QUICK)) as other:
        for moment in count():
            write(other, path := f"/{moment}", "v1")
            rule = before_request(proxy, moment, interfere)
            write(store, path, "our", "mine")
            if not rule.fired:
                break
            if not theirs and not list(other.files(under=path)):  # The removal came last.
                continue
            (file,) = other.files(under=path)
            digest = theirs or "our"
            assert file == replace(record(path, len(digest), digest=digest), tags=file.tags)
            assert set(file.tags) == ({"mine", "tax"} if theirs else {"mine"})
            assert list(other.descriptions(file)) == make_pages(digest, len(digest))
    assert moment > 3


@pytest.mark.parametrize("template", [False, True])
def test_an_index_that_is_deleted_during_a_run_stays_deleted(proxy, server, location, index_name, template):
    for moment in range(3):
        if template:
            set_up(location, index=index_name)
        with closing(open_store(location, index=index_name, create=True, connection=QUICK)) as store:
            rule = before_request(proxy, moment, lambda: server.json("DELETE", f"/{index_name}"))
            with pytest.raises(StoreError, match="deleted"):
                put(store, "/a", make_pages("a", 2))
        assert (rule.fired, server.json("GET", f"/{index_name}").get("status")) == (1, 404)


def test_an_index_that_is_made_anew_during_a_run_is_left_alone(server, store, location, index_name):
    with pytest.raises(StoreError, match="replaced"), store.writer() as writer:
        server.json("DELETE", f"/{index_name}")
        set_up(location, index=index_name)
        writer.put(record("/a"), make_pages("a", 1))
    assert store.totals().pages == 0
