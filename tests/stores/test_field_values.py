"""Values as people export them filter rightly, in any order and on every store alike."""

import random
from contextlib import closing, suppress
from dataclasses import replace
from decimal import Decimal
from itertools import permutations

import pytest

from esdocimg import Library
from esdocimg.errors import FieldError, UsageError
from esdocimg.filters import listed_ids, scope_of
from esdocimg.stores import open_store
from esdocimg.stores.fields import Untyped, parse_fields, typed
from esdocimg.stores.server import queries
from tests.stores.made_pages import make_page, record

PAGE = make_page(1)
TWO_STORES = pytest.mark.parametrize("location", ["embedded", "elasticsearch"], indirect=True)


def stored(text, kind=None):
    return typed(parse_fields([f"x={text}"]), {"x": kind} if kind else {}).get("x")


def fill(store, columns):
    """Document N gets value N of each column, unless its field refuses that."""
    kinds = store.kinds()
    with store.writer() as writer:
        for at in range(max(map(len, columns.values()))):
            fields = {}
            for name, values in columns.items():
                with suppress(FieldError, IndexError):
                    fields |= typed({name: values[at]}, kinds)
            writer.put(replace(record(str(at)), document=str(at), fields=fields), [PAGE])
    assert store.kinds() == kinds


def passing(store, where):
    return {int(page.document) for page in store.fetch(store.browse(scope_of(where=where), None, 99))}


def test_amounts_are_read_as_they_are_exported():
    spellings = {
        1299.5: ["1,299.50", "1.299,50", "1 299,50", "1\u202f299,50", "1'299.50", "1299,5", " 1299.50 ", "+1299.5",
                 "$1,299.50", "1.299,50\xa0€", "CHF 1’299.50", "R$ 1.299,50", "1299.50 EUR", "1.2995E+03", "001299.50"],
        1299: ["$1,299", "1.299 €", "1.299,- €", "1 299", "￥1,299", "１２９９"],
        -1299.5: ["(1,299.50)", "1.299,50-", "−1299.5", "-$1,299.50", "$-1,299.50", "($1,299.50)", "$(1,299.50)"],
        1234567: ["1,234,567", "1.234.567", "12,34,567"],
        0.125: ["0,125", ".125"],
        1.299: ["1.299"],
        None: ["", " "],
    }  # fmt: skip
    for number, texts in spellings.items():
        assert {text: stored(text, "number") for text in texts} == dict.fromkeys(texts, number)
    assert typed({"a": Decimal("12.50"), "b": Decimal(7)}, {}) == {"a": 12.5, "b": 7}


def test_dates_are_read_as_they_are_exported():
    spellings = {
        "2024-12-31": ["31.12.2024", "31. 12. 2024", "31.12.24", "31/12/2024", "12/31/24", "31-12-2024", "2024/12/31",
                       "20241231", "31-Dec-24", "December 31, 2024", "31. Dezember 2024", "31 déc. 2024", "31DEC2024",
                       "Tuesday, 31st December 2024", "31 de diciembre de 2024", "2024年12月31日", "2024-12-31\r"],
        "1955-02-01": ["1.2.55", "1955-2-1"],
        "2024-03-03": ["03/03/2024"],
        "2024-12-31T00:05:00": ["31.12.2024 0:05", "12/31/2024 12:05:00 AM", "2024-12-31 00:05:00 UTC"],
        "2024-12-31T21:30:00+0100": ["Tue, 31 Dec 2024 21:30:00 +0100"],
    }  # fmt: skip
    for day, texts in spellings.items():
        assert {text: stored(text, "date") for text in texts} == dict.fromkeys(texts, day)


def test_what_has_two_readings_or_none_is_refused_with_the_cause():
    for kind, text, cause in [
        ("number", "1,299", "may be 1299 or 1.299"),
        ("number", "1,799 €", "may be 1799 or 1.799"),
        ("date", "01/02/2024", "may be 2024-02-01 or 2024-01-02"),
        *(("number", text, "takes a number") for text in ("12,34,5", "12 apples", "5%", "(5", "1e+999", "2024-03-01")),
        *(("date", text, "takes a date") for text in ("30.02.2024", "24-12-31", "1 jui 2024", "1.2.2024 13:00 PM")),
    ]:
        with pytest.raises(FieldError, match=cause):
            stored(text, kind)


def test_a_new_field_keeps_as_text_whatever_might_be_something_else():
    certain = {"1,299.00": 1299, "12,50": 12.5, "31.12.2024": "2024-12-31", "1 May 2024": "2024-05-01", "TRUE": True}
    assert {text: stored(text) for text in certain} == certain
    kept = ["01067", "1,2", "1,299", "192.168.100.200", "10.0.0.12", "1.2.10", "+4930123456", "$5", "31/12/2024", ""]
    assert list(map(stored, kept)) == kept


@TWO_STORES
@pytest.mark.parametrize("given", [Untyped, str], ids=["typed in", "from Python"])
def test_the_order_of_the_values_changes_no_answer(store, given):
    cases = {
        ("10115", "01067", "1067", "SW1A 1AA"): {"=01067": [1], "=1067": [2], "=SW1A 1AA": [3], "<10000": [1, 2]},
        ("1,299.00", "950", "$80.50"): {">900": [0, 1], "=1299": [0], "=950.00": [1], "<=1.000,00": [1, 2]},
        ("31.12.2024", "2025-01-02", "2/28/2023"): {">=2024": [0, 1], "=2024-12": [0], "<01.01.2025": [0, 2]},
    }
    for number, (texts, answers) in enumerate(cases.items()):
        orders = {f"f{number}-{at}": order for at, order in enumerate(permutations(range(len(texts))))}
        orders = {name: order for name, order in orders.items() if list(order[1:]) == sorted(order[1:])}
        fill(store, {name: [given(texts[at]) for at in order] for name, order in orders.items()})
        for name, order in orders.items():
            assert {test: sorted(order[at] for at in passing(store, name + test)) for test in answers} == answers


@TWO_STORES
def test_amounts_and_dates_in_a_text_field_are_compared_by_value(store):
    columns = {
        "us": ["01/02/2024", "12/31/2024", "n/a"],
        "uk": ["01/02/2024", "31/12/2024", ""],
        "either": ["01/02/2024", "03/04/2025"],
        "de": ["1.299", "12,50"],
        "version": ["1.1", "1.10", "1.9"],
        "odd": ["12.00", "about 1.000"],
        "paid": ["False", "TRUE"],
        "room": ["2B", "10A"],
    }
    fill(store, columns)
    answers = {
        "us=2024-01": {0}, "uk=2024-01": set(), "uk<=15/02/2024": {0}, "us>01/01/2024": {0, 1}, "either<2025": {0},
        "either=01/02/2024": {0}, "de>900": {0}, "version=1.1": {0}, 'de>"12"': {1}, "room>2": {0}, "odd=12": {0},
        "paid=true": {1},
    }  # fmt: skip
    assert {where: passing(store, where) for where in answers} == answers
    for where, cause in {"either<2024-01-15": "how '01/02/2024' is read", "odd>5": "holds 'about 1.000'"}.items():
        with pytest.raises(UsageError, match=cause):
            passing(store, where)


@pytest.mark.parametrize("location", ["opensearch"], indirect=True)
def test_more_texts_than_a_server_lists_are_refused(store, monkeypatch):
    monkeypatch.setattr(queries, "MAX_TEXTS", 2)
    fill(store, {"total": ["$1", "$2", "$3"]})
    assert passing(store, 'total>"$1"') == {1, 2}
    with pytest.raises(UsageError, match="too many to compare"):
        passing(store, "total>1")


@TWO_STORES
def test_a_copy_filters_as_its_source_does(store, location, index_name, tmp_path):
    fill(store, {"zip": [10115, "01067", [1067, "SW1A 1AA"]], "note": ["late", "2024-03-01"]})
    with Library(location, index=index_name) as source, Library(tmp_path / "copy") as copy:
        assert source.copy(copy).files == {"added": 3}
        answers = {"zip=01067": {1}, "zip=1067": {2}, "zip<2000": {1, 2}, "zip=SW1A 1AA": {2}, "note=late": {0}}
        assert {where: passing(copy.store, where) for where in answers} == answers


POOLS = [
    ["10115", "01067", "1067", "SW1A 1AA", "0", "00", "-0.0", 7, 7.0, "007", "9007199254740993", "1e+300"],
    ["1,299.00", "950", "1.299,00", "1,299", "1.299", "12,50", "$5", "n/a", "", "(3.00)", 12.5],
    ["2024-03-01", "31.12.2024", "01/02/2024", "2024-03-01T23:30:00-02:00", "2024-03-02 01:30", "0001-01-01",
     "1969-12-31T23:59:59.9999", "0900-05-01T10:00", "9999-12-31T23:59:59", "2024-03-01T10:00:00.123456789Z"],
    ["abc", "2024-03-01", "2024-03-01T10:00", "2024-03-01T11:00+01:00", "2024-03", "true", True, 5, "😀", "\uffee",
     "2024-02-30", "2024-03-01T10:00:00.000Europe/Berlin", "0000-01-01"],
]  # fmt: skip


def test_the_stores_agree_on_random_values_lists_and_conditions(server_url, index_name, tmp_path):
    chance = random.Random(1)

    def value(pool):
        drawn = [Untyped(each) if isinstance(each, str) else each for each in chance.choices(pool, k=3)]
        return chance.choice([drawn[0], chance.choice(pool), drawn])

    def answers(location):
        with closing(open_store(location, index=index_name, create=True)) as store:
            fill(store, columns)
            for where in conditions:
                try:
                    yield where, passing(store, where)
                except UsageError as error:
                    yield where, str(error)

    pools = {f"f{at}": pool for at, pool in enumerate(POOLS * 8)}
    columns = {name: [value(pool) for _ in range(6)] for name, pool in pools.items()}
    signs = ("=", "<", "<=", ">", ">=")
    conditions = [f"{name}{sign}{chance.choice([*pool, 1969])}" for name, pool in pools.items() for sign in signs]
    embedded = dict(answers(tmp_path))
    assert dict(answers(f"opensearch+{server_url}")) == embedded
    assert sum(isinstance(answer, set) and 0 < len(answer) < 6 for answer in embedded.values()) > 50


def test_a_list_of_ids_is_read_as_it_is_saved():
    for content in (b"a\nb c\n", b"\xef\xbb\xbfa\r\n\r\nb c", b"a \t\rb c\xc2\xa0\r \r", b'"a"\n "b c" \n'):
        assert {"a", "b c"} <= set(listed_ids(content, "ids")) - {""}
    assert listed_ids("a \n", "ids") == ["a ", "a"]
    for content in ("a\ncafé".encode("latin-1"), "a\nb".encode("utf-16"), "a\nb".encode("utf-16-le"), "caf\ufffd"):
        with pytest.raises(UsageError, match=r"Line \d of ids is not UTF-8"):
            listed_ids(content, "ids")
