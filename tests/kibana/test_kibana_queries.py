"""What is printed for Kibana, sent to a real server as Kibana would send it."""

import json
import random
import re
import subprocess
import sys
from contextlib import closing
from fnmatch import fnmatch
from urllib.parse import parse_qs

import pytest

from esdocimg import Library, samples
from esdocimg.features.record import KEYPOINT_BYTES, Description
from esdocimg.features.strings import Strings
from esdocimg.kibana import dev_tools_request, discover_link, discover_query
from esdocimg.kibana.objects import Site, saved_objects
from esdocimg.stores import open_store
from esdocimg.stores.protocol import ColorFilter, FileRecord
from tests.stores.made_pages import make_page

LIGHT, DARK = (1.0,) * 12 + (100.0,) * 3, (1.0,) * 12 + (-100.0,) * 3
WORDS = [f"{n:06x}" for n in range(1, 801)]


def strings(seed, lines=60):
    """Each starts with a symbol that Lucene would take for a range, and a page has far more n-grams than clauses."""
    chance = random.Random(seed)
    rows, columns, *texts = ("<" + "".join(chance.choices("0123456789:;<=>?", k=80)) for _ in range(lines + 2))
    return Strings(tuple(texts), rows, columns)


class Index:
    def __init__(self, server, name, ngram=None):
        self.server, self.name, self.ngram = server, name, ngram

    def send(self, path, body=None):
        reply = self.server.send("GET", f"/{path}", {"content-type": "application/json"}, body)
        assert reply.status == 200, reply.data
        return reply.json()

    def search(self, **body):
        return self.send(f"{self.name}/_search", json.dumps(body))

    def discover(self, text):
        query = {"bool": {"must": [{"query_string": {"query": text, "analyze_wildcard": True}}], "filter": []}}
        return self.search(query=query, sort=[{"_score": "desc"}])["hits"]["hits"]

    def console(self, text):
        requests = re.findall(r"^GET (\S+)\n(\{.*?^\})", text, re.MULTILINE | re.DOTALL)
        return [self.send(path, body)["hits"]["hits"] for path, body in requests]


@pytest.fixture
def index(server, server_url, index_name):
    store = open_store(f"opensearch+{server_url}", index=index_name, create=True)
    pages = [
        Description(*strings(n), DARK if n == 3 else LIGHT, bytes(KEYPOINT_BYTES), b"p", b"webp") for n in range(1, 5)
    ]
    with store.writer() as writer:
        writer.put(FileRecord("here", "/papers/a.pdf", "stamp", "digest", 4, ("law",)), pages)
    yield Index(server, index_name, store.ngram)
    store.close()


def numbers(hits):
    return [hit["_source"]["page"] for hit in hits]


def test_the_discover_query_and_the_console_requests_find_the_page(index):
    whole = strings(2)
    for asked in (whole, Strings(whole.lines[7:8], "", ""), Strings((), whole.rows, whole.columns)):
        assert numbers(index.discover(discover_query(asked, WORDS, index.ngram)))[0] == 2
        by_grams, by_color = index.console(dev_tools_request(index.name, asked, index.ngram, ColorFilter(DARK)))
        assert (numbers(by_grams)[0], numbers(by_color)) == (2, [3])
        assert by_color[0]["_score"] == pytest.approx(2)


def test_what_inspect_prints_finds_the_page(server, server_url, index_name, tmp_path):
    sheets, location = [samples.page(seed) for seed in range(3)], f"opensearch+{server_url}"
    samples.write_pdf(tmp_path / "report.pdf", sheets)
    sheets[1].save(tmp_path / "scan.jpg")
    samples.photograph(sheets[2]).rotate(180).save(tmp_path / "photo.jpg")
    with Library(location, index=index_name) as library:
        library.index(tmp_path / "report.pdf", workers=1)
    command = ["-m", "esdocimg", "inspect", tmp_path / "scan.jpg", "--store", location, "--index", index_name]
    printed = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True).stdout

    index = Index(server, index_name)
    assert numbers(index.discover(re.search(r"^lines:.*", printed, re.MULTILINE)[0]))[0] == 2
    assert [numbers(hits)[0] for hits in index.console(printed)] == [2, 2]
    words = Library.inspect(tmp_path / "photo.jpg").words
    assert numbers(index.discover(discover_query(Strings((), "", ""), words, 10)))[0] == 3


def test_a_picture_without_strings_gets_only_the_colour_request(index):
    nothing = Strings(("0",), "", "")
    assert discover_query(nothing, (), index.ngram) is None
    [by_color] = index.console(dev_tools_request(index.name, nothing, index.ngram, ColorFilter(LIGHT, 0.9, "F1")))
    assert set(numbers(by_color)) >= {1, 2, 4}


def test_the_link_keeps_the_rank_order(index):
    ids = {hit["_source"]["page"]: hit["_id"] for hit in index.search()["hits"]["hits"]}
    link = discover_link("http://localhost:5601", index.name, [ids[3], ids[1], ids[4]])
    assert not set(link) & set(" '()!^")
    [state] = parse_qs(link.partition("?")[2])["_a"]
    assert "sort:!(!(_score,desc))" in state
    assert numbers(index.discover(re.search(r"language:lucene,query:'(.*?)'", state)[1])) == [3, 1, 4]


def test_the_link_for_opensearch_dashboards_goes_round_the_saved_search(index):
    ids = {hit["_source"]["page"]: hit["_id"] for hit in index.search()["hits"]["hits"]}
    link = discover_link("http://localhost:5601", index.name, [ids[4], ids[2]], opensearch=True)
    app, _, states = link.partition("?")
    [view], [query] = map(parse_qs(states).get, ("_a", "_q"))
    pattern = saved_objects(index.name, "default", Site(opensearch=True))[0]["id"]
    assert (app, set(link) & set(" '()!^+")) == ("http://localhost:5601/app/data-explorer/discover#", set())
    assert view.endswith(f"sort:!(!(_score,desc))),metadata:(indexPattern:'{pattern}',view:discover))")
    assert numbers(index.discover(re.search(r"language:lucene,query:'(.*?)'", query)[1])) == [4, 2]


def test_the_saved_objects_name_fields_that_the_index_fills(index):
    view, search, dashboard = (item["attributes"] for item in saved_objects(index.name, "default"))
    order = [{name: direction} for name, direction in search["sort"]]
    hits = index.search(fields=search["columns"], sort=order, _source=False)["hits"]["hits"]
    assert hits[1]["fields"] == {"thumbnail": ["d2VicA=="], "path": ["/papers/a.pdf"], "page": [2], "tags": ["law"]}

    known = index.send(f"{index.name}/_field_caps?fields=*")["fields"]
    assert {hidden["value"] for hidden in json.loads(view["sourceFilters"])} <= set(known)

    charted = set(re.findall(r'"sourceField":"([a-z]\w*)"', dashboard["panelsJSON"]))
    counts = index.search(size=0, aggs={name: {"terms": {"field": name}} for name in charted})["aggregations"]
    assert set(counts) == {"file", "indexed", "folder", "type", "tags", "color_name"}
    assert all(sum(bucket["doc_count"] for bucket in count["buckets"]) == 4 for count in counts.values())


def test_the_users_fields_are_open_to_the_data_view(server, server_url, index_name):
    fields = {"customer": "acme", "total": 12.5, "paid": True, "date": "2024-03-01"}
    with (
        closing(open_store(f"opensearch+{server_url}", index=index_name, create=True)) as store,
        store.writer() as writer,
    ):
        writer.put(FileRecord("add", "a.pdf", "", "", 1, document="1", fields=fields), [make_page(1)])
    view = saved_objects(index_name, "default")[0]["attributes"]
    known = Index(server, index_name).send(f"{view['title']}/_field_caps?fields=fields.*,document")["fields"]
    charted = {name: kind for name, kinds in known.items() for kind, able in kinds.items() if able["aggregatable"]}
    assert [charted[f"fields.{name}"] for name in fields] == ["keyword", "double", "boolean", "date"]
    assert not any(fnmatch(name, hidden["value"]) for name in known for hidden in json.loads(view["sourceFilters"]))
