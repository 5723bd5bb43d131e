"""A real server behind a proxy that fails."""

from contextlib import closing
from dataclasses import replace

import pytest

from esdocimg.errors import StoreError
from esdocimg.stores import open_store
from tests.servers import faults
from tests.servers.proxy import Proxy
from tests.stores.made_pages import QUICK, found, make_page, make_pages, put, record

PAGES = make_pages("a", 8)
PASSING = {
    "overloaded": faults.error(429, "circuit_breaking_exception"),
    "unavailable.*502": faults.gateway(502),
    "unavailable.*503": faults.error(503, "cluster_block_exception", "state not recovered / initialized"),
    "overloaded.*403 Request": faults.says(403, "403 Request throttled due to too many requests /_bulk", "text/plain"),
    "overloaded.*403: Request": faults.says(403, '{"message": "Request throttled due to too many requests"}'),
    "failed or was dropped": faults.drop,
    "dropped": faults.drop_reply,
}
FINAL = {
    "did not accept the credentials": faults.error(401, "security_exception"),
    "denied permission.*indices:data": faults.error(403, "security_exception", "action [indices:data] is unauthorized"),
    "denied permission.*User: anonymous": faults.says(403, '{"Message": "User: anonymous is not authorized"}'),
    r"denied permission.*403: Wrong signature\)": faults.says(
        403, '{"message": "Wrong signature\\nx-amz-security-token:x"}'
    ),
    "http.max_content_length": faults.gateway(413),
    "redirects": faults.gateway(302),
    "is not Elasticsearch": faults.gateway(200),
    "fewer clauses": faults.error(500, "search_phase_execution_exception", "too_many_nested_clauses"),
}


@pytest.fixture(params=["", "opensearch+"], ids=["elasticsearch", "opensearch"])
def location(request, proxy):
    return request.param + proxy.url


@pytest.fixture
def store(location, index_name):
    with closing(open_store(location, index=index_name, create=True, connection=QUICK)) as opened:
        yield opened


def test_passing_faults_are_waited_out_at_every_step(proxy, store):
    for digest, fault in PASSING.items():
        rules = [proxy.inject(fault, step, times=2) for step in ("_bulk", "_refresh", "_search", "_msearch")]
        file = put(store, "/a", PAGES, digest=digest)
        assert (list(store.files()), found(store, PAGES[7])) == ([file], [("/a", 8)])
        assert [rule.fired for rule in rules] == [2] * 4


def test_lasting_faults_are_named(proxy, store):
    for message, fault in (PASSING | FINAL).items():
        rule = proxy.inject(fault, "_msearch")
        with pytest.raises(StoreError, match=message):
            found(store, PAGES[0])
        assert rule.fired == (4 if message in PASSING else 1)
        proxy.heal()
        rule = proxy.inject(fault, "_bulk")
        with pytest.raises(StoreError, match=message):
            put(store, "/a", PAGES[:1])
        assert rule.fired == (6 if message in PASSING else 1)
        proxy.heal()


def test_refused_items_are_sent_again_and_large_batches_split(proxy, store):
    for digest, fault in enumerate([faults.reject_items(), faults.size_limit(9000)]):
        rule = proxy.inject(fault, "_bulk")
        file = put(store, "/a", PAGES, digest=str(digest))
        assert (list(store.files()), list(store.descriptions(file)), store.totals().pages) == ([file], PAGES, 8)
        assert rule.fired > 3
        proxy.heal()


def test_timeouts(proxy, store, location, index_name):
    with closing(
        open_store(location, index=index_name, connection=replace(QUICK, waits=(0,) * 9, timeout=0.5))
    ) as hasty:
        proxy.inject(faults.stall(1), "_bulk", times=1)
        file = put(hasty, "/a", PAGES[:1])
    assert list(store.files()) == [file]
    proxy.inject(faults.stall(1))
    with pytest.raises(StoreError, match="timed out"):
        open_store(location, index=index_name, connection=replace(QUICK, timeout=0.02))


def test_a_write_cut_short_is_incomplete_and_keeps_the_old_pages(proxy, store, monkeypatch):
    monkeypatch.setattr("esdocimg.stores.server.bulk.BATCH_BYTES", 6000)
    old = put(store, "/a", [make_page(1)])
    for path in ("/a", "/b"):
        proxy.inject(faults.drop, "_bulk", skip=1)
        with pytest.raises(StoreError, match="dropped"):
            put(store, path, PAGES, digest="two")
        proxy.heal()
    put(store, "/c", [make_page(2)])
    assert {file.path: file.complete for file in store.files()} == {"/a": False, "/b": False, "/c": True}
    assert list(store.descriptions(old)) == [make_page(1)]

    new = put(store, "/a", PAGES, digest="three")
    with store.writer() as writer:
        writer.remove(record("/b"))
    assert (set(store.files()), store.totals().pages) == ({new, record("/c")}, 9)


def test_a_read_only_index_is_named_at_once(server, proxy, store, index_name):
    for block in ("read_only_allow_delete", "write"):
        server.json("PUT", f"/{index_name}/_settings", {f"index.blocks.{block}": True})
        proxy.requests.clear()
        with pytest.raises(StoreError, match="read-only"):
            put(store, "/a", PAGES)
        assert sum("_bulk" in request.path for request in proxy.requests) == 1
        server.json("PUT", f"/{index_name}/_settings", {f"index.blocks.{block}": None})


def test_partial_results_are_never_shown(proxy, store):
    put(store, "/a", PAGES)
    failure = {"shard": 1, "reason": {"type": "io_exception", "reason": "bad sector"}}
    for message, damage in {
        "shard that failed.*bad sector": {"_shards": {"total": 2, "successful": 1, "failed": 1, "failures": [failure]}},
        "1 of 2 answered": {"_shards": {"total": 2, "successful": 1, "failed": 0}},
        "timed out": {"timed_out": True},
    }.items():
        proxy.inject(faults.edit(lambda reply, damage=damage: reply.get("responses", [reply])[0].update(damage)))
        for read in (lambda: found(store, PAGES[0]), lambda: list(store.files()), lambda: store.fetch(["a"])):
            with pytest.raises(StoreError, match=message):
                read()
        proxy.heal()


def test_another_node_takes_over(server_url, proxy, store, location, index_name):
    put(store, "/a", PAGES)
    with Proxy(server_url) as second:
        both = f"{location},{second.url}"
        with closing(open_store(both, index=index_name, connection=replace(QUICK, waits=()))) as spread:
            proxy.inject(faults.drop)
            assert [found(spread, page) for page in PAGES[:3]] == [[("/a", 1)], [("/a", 2)], [("/a", 3)]]
