"""No request shows a page that its filters leave out, and none has a parameter that is passed over."""

import json

import pytest

from tests.web.conftest import jpeg

CUSTOMERS = {
    "/acme/1.pdf": {"document": "a", "tags": ("acme",), "fields": {"date": "2024-03-01"}},
    "/bolt/2.pdf": {"document": "b", "tags": ("bolt",), "fields": {"date": "2025-03-01"}},
}


def test_every_filter_applies_to_searches_and_lists(client, library, archive, plant, start):
    library.remove(archive.secret)
    plant(library, CUSTOMERS)
    url, picture = start(library), jpeg(archive.sheets[4].resize((620, 877)))

    def found(query=None, **form):
        hits = client.post(f"{url}api/search", params=query, files={"picture": picture, **form}).json()["hits"]
        return [hit["document"] for hit in hits]

    filters = [{"tag": "bolt"}, {"under": "/bolt"}, {"where": "date>=2025"}, {"id": ["b", "c"]}]
    query = {"filter": json.dumps({"term": {"tags": "bolt"}})}
    if library.on_server:
        filters.append(query)
    else:
        assert client.post(f"{url}api/search", params=query, files={"picture": picture}).status_code == 400
    other = client.get(f"{url}api/pages?id=a").json()["pages"][0]["id"]
    for query in filters:
        assert found(query) == ["b"]
        for route, key in (("pages", "pages"), ("files", "files"), (f"pages/{other}/colors", "pages")):
            listed = client.get(f"{url}api/{route}", params=query).json()[key]
            assert [(each["document"], each["fields"]) for each in listed] == [("b", {"date": "2025-03-01"})]
    assert found(ids="\n".join([*map(str, range(10_000)), "a"]).encode()) == ["a"]
    assert found(ids=(None, "")) == found(ids=b"") == []


@pytest.mark.parametrize(
    ("query", "form", "named"),
    [
        ("tags=acme", {}, "'tags'"),
        ("under=/a&under=/b", {}, "only once"),
        ("under=acme", {}, "absolute"),
        ("under=", {}, "absolute"),
        ("where=date", {}, "KEY=VALUE"),
        ("where=costumer=acme", {}, "no field 'costumer'"),
        ("filter={", {}, "not JSON"),
        ("password=sesame", {}, "'password'"),
        ("by=smell", {}, "by"),
        ("min_color=7", {}, "-1 to 1"),
        ("", {"tag": "acme"}, "form field 'tag'"),
    ],
)
def test_what_cannot_be_heeded_is_refused(client, site, query, form, named):
    reply = client.post(f"{site}api/search?{query}", data=form, files={"picture": b"x"})
    assert reply.status_code == 400
    assert named in reply.json()["error"]


def test_no_route_passes_over_a_parameter(client, site):
    routes = client.get(f"{site}openapi.json").json()["paths"]
    del routes["/api/documents/{id}"]
    for route, method in ((route, method) for route, methods in routes.items() for method in methods):
        reply = client.request(method, f"{site}{route[1:]}?customer=acme")
        assert (reply.status_code, "'customer'" in reply.json()["error"]) == (400, True), route
