import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from esdocimg import FieldError, Library, UnreadableError, UsageError
from esdocimg.stores.fields import MAX_FIELDS
from esdocimg.workers import pool
from tests.reading.samples import text_pdf

ONE, TWO = text_pdf(None), text_pdf(None, None)
both_stores = pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)


@pytest.fixture
def library(location, index_name):
    with Library(location, index=index_name) as opened:
        yield opened


def held(library):
    return {file.document: (file.path, file.pages, file.tags, file.fields) for file in library.store.files()}


def test_add_replace_relabel_and_remove(library, tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (path := tmp_path / "docs/a.pdf").write_bytes(TWO)
    assert library.add(path, id="a", tags="x", fields={"day": date(2024, 3, 1), "n": [1, 2.5]}).status == "added"
    assert library.add(io.BytesIO(ONE), id="b").to_json()["document"] == "b"
    assert held(library) == {"a": (str(path), 2, ("x",), {"day": "2024-03-01", "n": [1, 2.5]}), "b": ("b", 1, (), {})}

    monkeypatch.setattr(pool, "Child", None)  # Known content needs no worker.
    assert library.add(ONE, id="b").status == "unchanged"
    assert library.add(TWO, id="c").status == "added"
    assert library.add(id="a", tags="y", untag="x", fields={"n": None, "paid": True}).status == "updated"
    assert held(library)["a"] == (str(path), 2, ("y",), {"day": "2024-03-01", "paid": True})
    path.unlink()
    assert library.index(tmp_path / "docs", prune=True, source="add").files == {}
    assert library.add(ONE, id="a", name="Letter.pdf", fields={"n": 3}).status == "updated"
    assert held(library)["a"] == ("Letter.pdf", 1, (), {"n": 3})

    assert library.remove(ids=["b", "c", "never"]).files == {"removed": 2, "failed": 1}
    assert library.status().pages == 1


@both_stores
def test_each_item_gets_its_outcome_in_order_and_fails_alone(library, tmp_path, monkeypatch):
    class Broken:
        def read(self, _):
            raise ConnectionError("the bucket hung up")

    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    items = [
        ({"id": "1", "file": TWO, "fields": {"total": 5, "by": {"name": "Ada"}}}, "added"),
        ({"id": "2", "file": TWO}, "added"),
        ({"id": "1", "fields": {"total": 6}}, "updated"),
        ({"id": "3", "file": ONE, "fields": {"total": "many"}}, "'total' takes a number"),
        ({"id": "1", "file": b"%PDF-1.4 cut"}, "PDF"),
        ({"id": "4", "file": b"plain text"}, "not a PDF"),
        ({"id": "5", "file": tmp_path / "missing"}, "no such file"),
        ({"id": "6", "tags": "x"}, "no document has this id"),
        ({"id": "7", "file": Broken()}, "the bucket hung up"),
        ({"id": "8", "file": io.StringIO("text")}, "'rb'"),
        ({"id": "9", "file": ONE, "fields": {"a=b": 1}}, "cannot name a field"),
        ({"id": "9", "file": ONE, "fields": {"by": "Ada"}}, "cannot stand beside 'by.name'"),
        ({"id": "9", "file": ONE, "fields": {f"f{at}": at for at in range(MAX_FIELDS)}}, "over the limit of 200"),
        ({"id": "9", "file": ONE, "tags": [5]}, "must be text"),
        ({"id": "9", "fil": ONE}, "'fil'"),
        ({"id": 9, "file": ONE}, "must be text"),
        ({"id": "é" * 257, "file": ONE}, "512 bytes"),
        (ONE, "must be a dict"),
        ({"id": "2", "file": ONE}, "updated"),
    ]
    outcomes = list(library.add_all((item for item, _ in items), workers=1))
    for (_, expected), outcome in zip(items, outcomes, strict=True):
        assert expected in (outcome.error if outcome.status == "failed" else outcome.status)
    assert held(library) == {"1": ("1", 2, (), {"total": 6, "by.name": "Ada"}), "2": ("2", 1, (), {})}
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("location", ["embedded"], indirect=True)
def test_items_are_taken_lazily_and_an_outcome_means_stored(library, monkeypatch):
    def endless():
        while True:
            taken.append(str(len(taken)))
            yield {"id": taken[-1], "file": ONE}

    monkeypatch.setattr("esdocimg.ingest.batches.FIRST_SECONDS", 0)
    taken, outcomes = [], library.add_all(endless(), workers=1)
    assert taken == []
    assert next(outcomes).document in held(library)
    assert len(taken) < 20
    outcomes.close()


@both_stores
def test_threads_add_at_once(library):
    library.add(ONE, id="first")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda number: library.add(ONE, id=str(number % 4), fields={"n": number}), range(8)))
    assert (len(held(library)), library.status().pages) == (5, 5)


@pytest.mark.parametrize("location", ["opensearch"], indirect=True)
def test_a_field_that_another_feeder_typed_meanwhile_fails_that_document(library, location, index_name):
    def items():
        with Library(location, index=index_name) as other:
            other.add(ONE, id="theirs", fields={"total": 5})
        yield {"id": "wrong", "file": ONE, "fields": {"total": "many"}}
        yield {"id": "right", "file": ONE}

    wrong, right = library.add_all(items())
    assert (wrong.status, "total" in wrong.error, right.status) == ("failed", True, "added")
    assert set(held(library)) == {"theirs", "right"}


@pytest.mark.parametrize("location", ["embedded"], indirect=True)
def test_one_add_raises_and_index_explains_bytes(library):
    library.add(ONE, id="a", fields={"n": 1})
    with pytest.raises(UnreadableError, match="password"):
        library.add(text_pdf(None, encrypt="sesame"), id="a")
    with pytest.raises(FieldError, match="'n' takes a number"):
        library.add(ONE, id="a", fields={"n": True})
    assert held(library) == {"a": ("a", 1, (), {"n": 1})}
    for content in (ONE, [ONE], io.BytesIO(ONE)):
        with pytest.raises(UsageError, match="`add` takes"):
            library.index(content)
    with pytest.raises(UsageError, match="'n' takes a number"):
        library.index(".", fields={"n": "one"})


@pytest.mark.parametrize("location", ["opensearch"], indirect=True)
def test_a_field_is_set_on_a_document_that_is_being_replaced(library, location, index_name, monkeypatch):
    def replaced_first(file):
        monkeypatch.undo()
        with Library(location, index=index_name) as other:
            other.add(TWO, id="a", fields={"version": 2})
        return library.store.descriptions(file)

    library.add(ONE, id="a", fields={"version": 1})
    monkeypatch.setattr(library.store, "descriptions", replaced_first)
    library.add(id="a", fields={"paid": True})
    assert held(library) == {"a": ("a", 2, (), {"version": 2, "paid": True})}
