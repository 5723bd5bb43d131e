"""Ids and fields filter inside every store alike."""

from dataclasses import replace

import pytest

from esdocimg.errors import UsageError
from esdocimg.filters import MAX_CONDITIONS, listed_ids, scope_of
from esdocimg.stores.fields import parse_fields, typed
from esdocimg.stores.protocol import MAX_TERMS, Ask, ColorFilter
from tests.stores.made_pages import make_page, record

PAGE = make_page(1)
ODD = "a b:*\"'); DROP TABLE files; -- 日本"
FIELDS = {
    "a": {"n": 9, "day": "2024-03-01", "who": "Ada", "paid": True, "list": [1, 100], "by.name": "x", ODD: ODD},
    "b": {"n": 10.5, "day": "2024-03-01T23:30:00-02:00", "who": "ada", "paid": False, "list": [50], ODD: "*"},
    "c": {"n": -1, "day": "1969-12-31", "who": "2024-03-01"},
    "d": {},
}


@pytest.fixture
def store(store):
    """Other pages fit better than the documents do."""
    with store.writer() as writer:
        writer.put(record("/better.pdf", 8), [PAGE] * 8)
        for id, fields in FIELDS.items():
            writer.put(replace(record(id), document=id, fields=fields), [replace(PAGE, spots=PAGE.spots[:100])])
    return store


def passing(store, **filters):
    (hits,) = store.rank([Ask("words", PAGE.words)], 4, scope_of(**filters))
    pages = store.fetch([hit.id for hit in hits])
    assert all(page.fields == FIELDS[page.document] for page in pages)
    colored = store.by_color(scope_of(ColorFilter(PAGE.color), **filters), None)
    assert {hit.id for hit in colored} == set(store.browse(scope_of(**filters), None, 9)) == {hit.id for hit in hits}
    return "".join(sorted(page.document for page in pages))


def test_conditions(store):
    expected = {
        "n>9": "b", "n >= 9": "ab", "n<10": "ac", "n=10.50": "b", "n<=-1": "c",
        "day=2024-03-01": "a", "day<=2024-03-01": "ac", "day>2024-03-01": "b", "day=2024": "ab", "day<1970-01": "c",
        "day>=2024-03-02T02:30+01:00": "b", "who=Ada": "a", "who>B": "b", "who=2024-03-01": "c", "who=A*": "",
        "paid=false": "b", "list=100": "a", "list>40": "ab", "by.name=x": "a",
        f"{ODD}={ODD}": "a", f"{ODD}=*": "b",
    }  # fmt: skip
    assert {condition: passing(store, where=condition) for condition in expected} == expected
    assert passing(store, where=["n>0", "paid=true"]) == passing(store, where={"n": 9, "paid": True}) == "a"
    assert store.kinds().items() >= {"n": "number", "day": "date", "who": "text", "paid": "boolean"}.items()
    for wrong in ("n=many", "day>yesterday", "paid<true", "n"):
        with pytest.raises(UsageError, match=r"compared|KEY=VALUE"):
            passing(store, where=wrong)


def test_a_field_that_the_index_lacks_is_refused_with_the_nearest(store):
    for wrong, nearest in {"payd": "paid", "WHO": "who", "by": "by.name", "name": "by.name"}.items():
        with pytest.raises(UsageError, match=f"no field '{wrong}'. The nearest is '{nearest}'"):
            passing(store, where=["n>0", f"{wrong}=1"])


def test_a_full_query_goes_with_as_many_conditions_as_are_allowed(store):
    words = [*PAGE.words, *(f"x{number}" for number in range(MAX_TERMS))][:MAX_TERMS]
    where = [f"n<{10 + at}" if at % 2 else f"day>{2000 + at}" for at in range(MAX_CONDITIONS)]
    scope = scope_of(ColorFilter(PAGE.color), where=where, ids=["a", "b", "c"])
    assert len(store.rank([Ask("words", words)], 4, scope)[0]) == 2


def test_ids(store):
    padded = listed_ids("".join(f"{id} \r\n" for id in [*range(40_000), "b", "d"]), "a file")
    assert passing(store, ids=padded) == "bd"
    assert (passing(store, ids="a"), passing(store, ids=[]), passing(store, ids=["a", "c"], where="n<0")) == (
        "a",
        "",
        "c",
    )


def test_a_servers_own_query(store):
    query = {"bool": {"should": [{"prefix": {"fields.who": "A"}}, {"range": {"fields.n": {"lt": 0}}}]}}
    if store.shared:
        assert passing(store, filter=query) == passing(store, filter={"query": query}) == "ac"
    for wrong in ('{"no_such_query": {}}', "{", "[]"):
        with pytest.raises(UsageError, match="filter"):
            passing(store, filter=wrong)


@pytest.mark.parametrize("location", ["embedded"], indirect=True)
def test_a_command_lines_values_take_their_fields_kind(store):
    pairs = ["new=7", "zip=01067", 'quoted="7"', "who=7", "yes=true", "many=1", "many=2", "eq=a=b", 'json=["a", "b"]']
    fields = typed(parse_fields(pairs), store.kinds())
    assert list(fields.values()) == [7, "01067", "7", "7", True, [1, 2], "a=b", ["a", "b"]]
