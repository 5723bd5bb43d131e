"""Templates, aliases, weights and sizes on a real server."""

import json
import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from esdocimg.errors import StoreError, UsageError
from esdocimg.features.record import FORMAT_VERSION
from esdocimg.features.symbols import DEFAULT_NGRAM
from esdocimg.stores import Layout, open_store, set_up, tear_down
from esdocimg.stores.protocol import Ask, ColorFilter, Scope
from esdocimg.stores.server import documents, indices
from tests.servers import faults
from tests.stores.made_pages import found, make_page, make_pages, put, record

TEMPLATE = json.loads((Path(__file__).parents[2] / "index_templates/esdocimg.json").read_text())


@pytest.fixture
def location(proxy):
    return proxy.url


def test_the_template_works_when_put_by_hand(server, location, index_name):
    assert TEMPLATE["_meta"] == TEMPLATE["template"]["mappings"]["_meta"]
    assert TEMPLATE["_meta"]["format"] == FORMAT_VERSION
    assert server.json("PUT", f"/_index_template/{index_name}", TEMPLATE | {"index_patterns": [index_name]})[
        "acknowledged"
    ]
    assert server.json("PUT", f"/{index_name}")["acknowledged"]
    with closing(open_store(location, index=index_name)) as store:
        assert store.ngram == DEFAULT_NGRAM
    text = "abcdef0123456789"[:DEFAULT_NGRAM] + " 012"
    tokens = server.json("POST", f"/{index_name}/_analyze", {"field": "lines", "text": text})["tokens"]
    assert [token["token"] for token in tokens] == [":;<=>?0123456789"[:DEFAULT_NGRAM]]
    assert len(tear_down(location, index=index_name)) == 2
    assert "error" in server.json("GET", f"/_index_template/{index_name}")


@pytest.mark.parametrize("layout", [Layout(4), Layout(4, beta=0.2), Layout(4, alpha=2, beta=0.5, gamma=0.25, shards=2)])
def test_scores_follow_the_formula(location, index_name, layout):
    lines = [("0000000",), ("0000123456789:;",), ("11111",)]  # the gram 0000 is 4 of 4, 1 of 12, and 0 of 2
    alpha, gamma = layout.alpha or 1.0, layout.gamma or 0.9
    weights = [count / (count + alpha * (1 - gamma + gamma * length / 6)) for count, length in ((4, 4), (1, 12))]
    with closing(open_store(location, index=index_name, create=True, layout=layout)) as store:
        put(store, "/a", [replace(make_page(1), lines=page) for page in lines])
        scores = [hit.score for hit in store.rank([Ask("lines", ["0000"])], 5, Scope())[0]]
    assert scores[0] / scores[1] == pytest.approx(weights[0] / weights[1], rel=1e-5)
    if layout.beta:
        assert scores[0] == pytest.approx(weights[0] * math.log(layout.beta * 3 / 2 + 1), rel=1e-5)
    open_store(location, index=index_name, layout=layout).close()


def test_set_up_takes_shards_and_replicas_and_can_be_repeated(server, location, index_name):
    set_up(location, index=index_name, layout=Layout(shards=2, replicas=0))
    set_up(location, index=index_name, layout=Layout(replicas=2))
    settings = server.json("GET", f"/{index_name}")[index_name]["settings"]["index"]
    assert (settings["number_of_shards"], settings["number_of_replicas"]) == ("2", "2")
    with pytest.raises(UsageError, match="made with shards 2"):
        set_up(location, index=index_name, layout=Layout(shards=3))


@pytest.mark.parametrize(
    ("meta", "message"), [({}, "not made by esdocimg"), ({"application": "esdocimg", "format": 99}, "Upgrade")]
)
def test_foreign_and_newer_things_are_only_looked_at(server, proxy, index_name, meta, message):
    server.json("PUT", f"/{index_name}-index", {"mappings": {"_meta": meta}})
    server.json(
        "PUT", f"/_index_template/{index_name}-template", {"index_patterns": [f"{index_name}-x"], "_meta": meta}
    )
    for action in (set_up, tear_down):
        for name in ("index", "template"):
            with pytest.raises(StoreError, match=message):
                action(proxy.url, index=f"{index_name}-{name}")
    with pytest.raises(StoreError, match=message):
        open_store(proxy.url, index=f"{index_name}-index", create=True)
    with pytest.raises(StoreError, match=message):
        set_up(proxy.url, index=index_name, alias=f"{index_name}-index")
    assert {request.method for request in proxy.requests} == {"GET"}


def test_an_index_is_rebuilt_behind_an_alias(location, index_name, monkeypatch):
    monkeypatch.setattr("esdocimg.stores.server.store.KNOWN_SECONDS", 0)
    old, new, page = f"{index_name}-1", f"{index_name}-2", make_page(1)
    set_up(location, index=old, alias=index_name)
    with closing(open_store(location, index=index_name, create=True)) as searched:
        put(searched, "/old", [page])
        with pytest.raises(UsageError, match="is empty"):
            set_up(location, index=new, alias=index_name, layout=Layout(ngram=6))
        with closing(open_store(location, index=new)) as rebuilt:
            put(rebuilt, "/new", [page])
        assert found(searched, page) == [("/old", 1)]
        set_up(location, index=new, alias=index_name)
        tear_down(location, index=old)
        assert (found(searched, page), searched.ngram) == ([("/new", 1)], 6)
    with pytest.raises(UsageError, match="is an alias"):
        tear_down(location, index=index_name)
    with pytest.raises(UsageError, match="name of an index"):
        set_up(location, index=old, alias=new)


def test_a_writer_does_not_bring_back_a_removed_index(server, store, location, index_name):
    with pytest.raises(StoreError, match="There is no index"), store.writer() as writer:
        tear_down(location, index=index_name)
        writer.put(record("/a"), [make_page(1)])
    assert server.json("GET", f"/{index_name}")["status"] == 404


def test_two_feeders_make_one_index_and_keep_their_own_pages(proxy, store, index_name):
    proxy.inject(faults.error(404, "index_not_found_exception"), f"GET /{index_name}$", times=1)
    with closing(open_store(proxy.url, index=index_name, create=True)) as other:
        with store.writer() as first, other.writer() as second:
            first.put(record("/same", 2, source="one"), make_pages("one", 2))
            second.put(record("/same", 3, source="two"), make_pages("two", 3))
        assert store.totals().sources == {"one": 2, "two": 3}
        with store.writer() as first:
            first.remove(record("/same", source="one"))
        assert list(other.files()) == [record("/same", 3, source="two")]


def test_lists_go_past_the_servers_window(server, store, index_name, monkeypatch):
    monkeypatch.setattr("esdocimg.stores.server.paging.PAGE_SIZE", 7)
    server.json("PUT", f"/{index_name}/_settings", {"max_result_window": 7})
    files = {record(f"/{number}", tags=(str(number),)) for number in range(21)}
    with store.writer() as writer:
        for file in files:
            writer.put(file, [make_page(1)])
    assert set(store.files()) == files
    assert len(store.totals().tags) == len(set(store.browse(Scope(), None, 99))) == 21
    assert len(set(store.by_color(Scope(color=ColorFilter(make_page(1).color)), None))) == 21
    with store.writer() as writer:
        for file in files:
            writer.remove(file)
    assert store.totals().pages == 0


def test_feeding_and_searching_stay_inside_the_index(proxy, index_name):
    """So the documented role suffices. A server that hides its shards, as Serverless does, gets no word of them."""

    def hide_shards(reply):
        for key in ("number_of_shards", "number_of_replicas") if index_name in reply else ():
            del reply[index_name]["settings"]["index"][key]

    proxy.inject(faults.edit(hide_shards), f"GET /{index_name}$")
    with closing(open_store(proxy.url, index=index_name, create=True)) as store:
        file = put(store, "/a", [make_page(1)])
        assert (found(store, make_page(1)), list(store.files()), store.totals().bytes) == ([("/a", 1)], [file], None)
    endpoints = {request.path.removeprefix(f"/{index_name}") for request in proxy.requests}
    assert endpoints == {"", "/_bulk", "/_refresh", "/_search", "/_msearch"}
    assert not any(b"number_of_" in request.body or b"preference" in request.body for request in proxy.requests)


def test_a_commit_asks_for_one_refresh_and_one_more_to_drop_old_pages(proxy, store):
    """Serverless makes a refresh wait once there have been more than one in five seconds."""
    counts = []
    with store.writer() as writer:
        for digest in ("one", "two", None):
            proxy.requests.clear()
            for path in ("/a", "/b"):
                writer.put(record(path, digest=digest), [make_page(1)]) if digest else writer.remove(record(path))
            writer.commit()
            counts.append((sum("_refresh" in request.path for request in proxy.requests), store.totals().pages))
    assert counts == [(1, 2), (2, 2), (1, 0)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/a/b.c/Scan.JPG", ("/a/b.c", "Scan.JPG", "jpeg")),
        ("/scan", ("/", "scan", "none")),
        ("C:\\in\\bad\udcff.tif", ("C:\\in", "bad\ufffd.tif", "tiff")),
    ],
)
def test_fields_for_kibana(path, expected):
    fields = documents.file_fields(record(path), {})
    assert (fields["folder"], fields["name"], fields["type"]) == expected


def test_color_names():
    means = {"white": (240, 240, 238), "black": (0, 0, 0), "grey": (128, 128, 128), "yellow": (250, 245, 200)}
    means |= {"blue": (20, 40, 200), "red": (200, 20, 30), "green": (220, 240, 220)}
    assert [documents.color_name((0,) * 12 + tuple(x - 128 for x in mean)) for mean in means.values()] == list(means)


def test_only_the_papers_weight_puts_a_script_in_the_index():
    assert "script" not in json.dumps(indices.template("a", Layout()))
    assert "script" in json.dumps(indices.template("a", Layout(beta=0.2)))
