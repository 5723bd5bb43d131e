"""A listing is whole, or raises: whatever the server leaves out, and whatever others change meanwhile."""

from itertools import count

import pytest

from esdocimg.errors import StoreError
from esdocimg.stores import listing, open_store
from esdocimg.stores.protocol import ColorFilter, Scope
from tests.servers import faults
from tests.stores.made_pages import QUICK, make_page, places, put, record

PAGE = make_page(1, spots=2, lines=1, preview=9)
PATHS = [f"/{number}" for number in range(3)]


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr("esdocimg.stores.server.paging.PAGE_SIZE", 2)
    monkeypatch.setattr(listing, "BATCH", 2)


def fill(store):
    with store.writer() as writer:
        for path in PATHS:
            writer.put(record(path, tags=(path,)), [PAGE])


def paths(store):
    return [path for ids in listing.page_batches(store, Scope()) for path, _ in places(store, ids)]


@pytest.fixture
def proxied(proxy, index_name):
    store = open_store(f"opensearch+{proxy.url}", index=index_name, create=True, connection=QUICK)
    fill(store)
    yield store
    store.close()


@pytest.mark.parametrize("kept", [0, -1], ids=["empty", "one short"])
def test_a_short_reply_is_asked_for_again_and_never_ends_a_listing(proxy, proxied, kept):
    def cut(reply):
        del (reply["aggregations"]["all"]["buckets"] if "aggregations" in reply else reply["hits"]["hits"])[kept:]

    colored = Scope(color=ColorFilter(PAGE.color))
    for listed in (
        lambda: paths(proxied),
        lambda: [file.path for file in proxied.files()],
        lambda: proxied.totals().tags,
        lambda: [path for path, _ in places(proxied, [hit.id for hit in proxied.by_color(colored, None)])],
    ):
        for moment in count():
            proxy.heal()
            rule = proxy.inject(faults.edit(cut), "_search", skip=moment, times=1)
            assert sorted(listed()) == PATHS
            if not rule.fired:
                break
            proxy.inject(faults.edit(cut), "_search", skip=moment)
            with pytest.raises(StoreError, match="leaves results out"):
                listed()
        assert moment > 1


def test_a_file_that_is_replaced_during_a_listing_is_in_it(proxy, proxied, server_url, index_name):
    other = open_store(f"opensearch+{server_url}", index=index_name)

    def replace_first(request, forward):
        put(other, "/0", [PAGE], digest="two")
        return forward(request)

    proxy.inject(replace_first, "_search", skip=1, times=1)
    assert [(file.digest, file.complete) for file in proxied.files(under="/0")] == [("two", True)]
    other.close()


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_a_listing_goes_on_when_its_last_page_is_removed(store):
    fill(store)
    listed = []
    for ids in listing.page_batches(store, Scope()):
        listed += [path for path, _ in places(store, ids)]
        with store.writer() as writer:
            writer.remove(record(listed[-1]))
    assert listed == PATHS
