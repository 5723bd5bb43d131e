"""What switches a setting of the whole cluster, and so needs a server that nothing else is using."""

import os

import pytest

from esdocimg.errors import EsdocimgError
from esdocimg.filters import scope_of
from esdocimg.stores.protocol import ColorFilter, Position, Scope
from tests.stores.made_pages import found, make_page, put

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("ESDOCIMG_TEST_URL")) and not os.environ.get("ESDOCIMG_TEST_ALONE"),
    reason="the server in ESDOCIMG_TEST_URL may have other users; if it has none, set ESDOCIMG_TEST_ALONE=1",
)


@pytest.fixture
def frugal(server):
    server.json("PUT", "/_cluster/settings", {"persistent": {"search.allow_expensive_queries": False}})
    yield
    server.json("PUT", "/_cluster/settings", {"persistent": {"search.allow_expensive_queries": None}})


@pytest.mark.parametrize("location", ["elasticsearch", "opensearch"], indirect=True)
def test_each_of_the_few_features_that_need_expensive_queries_is_named(frugal, store):
    page, labels = make_page(1), {"tags": ("t",), "fields": {"who": "Ada", "n": 1, "day": "2024-03-01"}}
    put(store, "/a/b", [page], **labels)
    file = put(store, "/a/b", [page], **labels, digest="two")
    assert found(store, page, tags=("t",), under="/a") == [("/a/b", 1)]
    assert list(store.files("here", "/a")) == [file]
    cheap = scope_of(under="/a", where=["who=Ada", "n>0", "day>2000"])
    assert store.totals().pages == len(store.browse(cheap, None, 9)) == 1
    for feature, use in {
        "the colour filter": lambda: list(store.by_color(Scope(color=ColorFilter(page.color)), 1)),
        "the filter by name": lambda: store.positions(Scope(), Position(), 1, named="b"),
        "comparing a text field": lambda: store.browse(scope_of(where="who>A"), None, 1),
        "this filter": lambda: store.browse(scope_of(filter={"prefix": {"fields.who": "A"}}), None, 1),
    }.items():
        with pytest.raises(EsdocimgError, match=f"allow_expensive_queries off, which {feature}"):
            use()
