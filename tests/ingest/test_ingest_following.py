"""Following an index of the user's own, on the real server."""

import base64
import json
from pathlib import Path

import pytest

from esdocimg import Library, StoreError, UsageError
from esdocimg.errors import FieldError
from esdocimg.ingest import updating
from esdocimg.stores.server import foreign
from tests.ingest.quick import InlinePool, content
from tests.reading.samples import text_pdf
from tests.servers import faults


class Theirs:
    def __init__(self, server, name, folder):
        self.server, self.name, self.folder = server, name, folder
        folder.mkdir()
        types = {"code": "keyword", "total": "long", "day": "date", "data": "binary"}
        server.json("PUT", f"/{name}", {"mappings": {"properties": {n: {"type": t} for n, t in types.items()}}})

    def put(self, documents):
        """None deletes."""
        lines = []
        for id, source in documents.items():
            lines += [{"delete": {"_id": id}}] if source is None else [{"index": {"_id": id}}, source]
        body, headers = "".join(json.dumps(line) + "\n" for line in lines), {"content-type": "application/x-ndjson"}
        assert not self.server.send("POST", f"/{self.name}/_bulk?refresh=true", headers, body).json()["errors"]

    def file(self, name, pages=1, **more):
        (self.folder / name).write_bytes(content(name, pages))
        return {"path": {"real": str(self.folder / name)}, **more}


@pytest.fixture
def theirs(server, index_name, tmp_path):
    return Theirs(server, f"{index_name}-theirs", tmp_path / "files")


@pytest.fixture
def library(proxy, index_name, monkeypatch):
    monkeypatch.setattr(updating, "Pool", InlinePool)
    with Library(proxy.url, index=index_name) as opened:
        yield opened


@pytest.fixture
def follow(library, theirs):
    """Each id's status, or its error if it failed."""

    def follow(index=theirs.name, **options):
        outcomes = []
        where = {} if "content_field" in options else {"path_field": "path.real", "allow": theirs.folder}
        library.index_from(index, **(where | options), on_outcome=outcomes.append)
        return {each.document: each.error if each.status == "failed" else each.status for each in outcomes}

    return follow


def fields(library):
    return {file.document: file.fields for file in library.store.files()}


def test_dates_are_copied_as_their_mapping_reads_them(library, theirs, follow):
    formats = {
        "us": "MM/dd/yyyy",
        "uk": "dd/MM/yyyy HH:mm||epoch_second",
        "swapped": "yyyy-dd-MM",
        "basic": "basic_date",
    }
    dates = {name: {"type": "date", "format": format} for name, format in formats.items()}
    theirs.server.json("PUT", f"/{theirs.name}/_mapping", {"properties": {"on": {"properties": dates}}})
    on = {"us": "01/02/2024", "uk": ["01/02/2024 09:30", None, 86_400], "swapped": "2024-01-02", "basic": 20240301}
    theirs.put({"a": theirs.file("a", on=on, day="2024-03-01T09:30+01:00"), "b": theirs.file("b", day="2024")})
    assert follow(copy_fields=["on", "day"]) == {"a": "added", "b": "added"}
    assert fields(library) == {
        "a": {
            "on.us": "2024-01-02",
            "on.uk": ["2024-02-01T09:30:00+00:00", "1970-01-02T00:00:00+00:00"],
            "on.swapped": "2024-02-01",
            "on.basic": "2024-03-01T00:00:00+00:00",
            "day": "2024-03-01T09:30+01:00",
        },
        "b": {"day": "2024-01-01"},
    }


def test_a_second_run_does_only_what_changed_and_only_reads(library, theirs, follow, proxy):
    copied = {"copy_fields": ["code", "total", "day", "meta"]}
    first = theirs.file("a", code=7, total="12", day=86_400_000, meta={"by": [{"name": "Ada"}, {"name": "Bo"}]})
    theirs.put({"a": first, "folder": {}, "b": theirs.file("b"), "c": theirs.file("c"), "d": theirs.file("d", 9)})
    assert follow(**copied) == {**dict.fromkeys("abcd", "added"), "folder": "skipped"}
    expected = {"code": "7", "total": 12, "day": "1970-01-02T00:00:00+00:00", "meta.by.name": ["Ada", "Bo"]}
    assert fields(library)["a"] == expected
    proxy.requests.clear()
    assert set(follow(**copied).values()) == {"unchanged", "skipped"}
    assert not [request for request in proxy.requests if "_bulk" in request.path]

    library.add(id="a", fields={"seen": True})
    theirs.put({"a": {"path": first["path"], "total": 13}, "c": None, "folder": None})
    theirs.file("b", 2)
    plan = follow(**copied, dry_run=True)
    assert follow(**copied) == plan == {"a": "updated", "b": "updated", "c": "removed", "d": "unchanged"}
    assert (fields(library)["a"], library.status().pages) == ({"total": 13, "seen": True}, 12)
    asked = {
        (each.method, each.path.partition(theirs.name)[2][:8]) for each in proxy.requests if theirs.name in each.path
    }
    assert asked == {("GET", "?expand_"), ("POST", "/_search")}


def test_files_in_base64(library, theirs, follow):
    def holding(name, **more):
        return {"data": base64.b64encode(content(name, 1)).decode(), **more}

    options = {"content_field": "data", "name_field": "code"}
    theirs.put({"a": holding("a", code="A.pdf"), "b": holding("b"), "c": holding("c"), "d": holding("d")})
    assert follow(**options) == dict.fromkeys("abcd", "added")
    theirs.put({"a": holding("a", code="A.pdf", total=1), "b": holding("new"), "c": {"total": 1}})
    assert follow(**options) == {"a": "unchanged", "b": "updated", "c": "removed", "d": "unchanged"}
    assert {file.path for file in library.store.files()} == {"A.pdf", "b", "d"}


def test_nothing_outside_the_allowed_folder_is_opened(library, theirs, follow, tmp_path):
    (secret := tmp_path / "files-secret").write_bytes(content("secret", 1))
    (theirs.folder / "link").symlink_to(secret)
    paths = [secret, theirs.folder / "../files-secret", theirs.folder / "link", "../files-secret", "a\0b"]
    theirs.put({str(at): {"path.real": str(path)} for at, path in enumerate(paths)})
    theirs.put({"relative": theirs.file("a") | {"path": {"real": "a"}}, "two": {"path.real": ["a", "a"]}})
    told = follow()
    assert (told.pop("relative"), "one path" in told.pop("two")) == ("added", True)
    assert list(told.values()) == ["it lies outside the folders given with --allow"] * 5
    assert [Path(file.path) for file in library.store.files()] == [theirs.folder / "a"]


def test_removal_is_careful(library, theirs, follow, proxy, server, monkeypatch):
    theirs.put({name: theirs.file(name, code=name[0]) for name in ("x1", "x2", "x3", "y1", "y2")})
    library.add(content("own", 1), id="own")
    only = {code: {"query": {"term": {"code": code}}} for code in "xy"}
    follow(**only["x"])
    assert follow(**only["y"]) == {"y1": "added", "y2": "added"}
    theirs.put({"x1": None, "y1": theirs.file("y1", code="z")})
    assert follow(**only["y"]) == {"x1": "removed", "y1": "removed", "y2": "unchanged"}

    (theirs.folder / "x2").unlink()
    assert "no such file" in follow(**only["x"])["x2"]
    with monkeypatch.context() as patch:
        patch.setattr(foreign, "PAGE_SIZE", 1)
        proxy.inject(faults.drop_reply, "POST /_search/scroll", times=1)
        with pytest.raises(StoreError, match="listing"):
            follow(prune=True)
    theirs.put(dict.fromkeys(["x2", "x3", "y1", "y2"]))
    assert "3 stored pages were kept" in follow()[None]
    with pytest.raises(StoreError, match="There is no index"):
        follow(f"{theirs.name}-mistyped", prune=True)
    assert follow(prune=True) == dict.fromkeys(["x2", "x3", "y2"], "removed")
    assert list(fields(library)) == ["own"]


def test_two_indices_with_one_id_do_not_overwrite_each_other(library, theirs, follow, server, tmp_path):
    other = Theirs(server, f"{theirs.name}-2", theirs.folder / "more")
    theirs.put({"1": theirs.file("a")})
    other.put({"1": other.file("b")})
    follow()
    assert f"--source index:{theirs.name}" in follow(other.name)["1"]
    assert follow(other.name, source=f"index:{theirs.name}") == {"1": "updated"}


def test_the_documents_of_a_closed_index_are_held_back(library, theirs, follow, server):
    old, pattern = Theirs(server, f"{theirs.name}-2020", theirs.folder / "old"), f"{theirs.name}*"
    theirs.put({"kept": theirs.file("kept", 9), "deleted": theirs.file("deleted"), "moved": old.file("moved")})
    old.put({"archived": old.file("archived")})
    follow(pattern)
    theirs.put({"moved": None})
    old.put({"moved": {"path.real": str(old.folder / "moved")}})
    assert follow(pattern)["moved"] == "unchanged"
    theirs.put({"deleted": None})
    assert server.json("PUT", f"/{pattern}/_alias/{library.index_name}-alias")["acknowledged"]
    server.json("POST", f"/{old.name}/_close")
    told = follow(pattern)
    assert (told.pop(None).split(" were")[0], told) == (
        "this index is closed: 2 stored pages",
        {"kept": "unchanged", "deleted": "removed"},
    )
    for name in (old.name, f"{old.name}*", f"{library.index_name}-alias"):
        with pytest.raises(StoreError, match="closed"):
            follow(name, prune=True, query={"match_all": {}})
    server.json("DELETE", f"/{old.name}")
    assert follow(pattern) == {"kept": "unchanged", "archived": "removed", "moved": "removed"}


def test_an_id_that_came_from_add_is_neither_replaced_nor_removed(library, theirs, follow):
    library.add(content("own", 3), id="a")
    theirs.put({"a": theirs.file("a"), "b": theirs.file("b", 9)})
    assert "came from `add`" in follow()["a"]
    theirs.put({"a": None})
    assert (follow(prune=True), library.store.document("a").pages) == ({"b": "unchanged"}, 3)


def test_a_document_that_leaves_and_returns_has_its_own_tags_again(library, theirs, follow, server):
    theirs.put({id: theirs.file(id, code="secret") for id in "abc"} | {"most": theirs.file("most", 9)})
    follow(copy_fields="code")
    for id in "ab":
        library.add(id=id, tags="paid", fields={"seen": True})
    theirs.put(dict.fromkeys("abc"))
    assert follow(copy_fields="code") == {"most": "unchanged", **dict.fromkeys("abc", "removed")}
    traces = {file.document: file.fields for file in library.store.files(traces=True) if not file.pages}
    assert (traces, library.store.document("a")) == ({"a": {"seen": True}, "b": {"seen": True}}, None)
    with pytest.raises(FieldError, match="no document has this id"):
        library.add(id="a", tags="late")

    other = Theirs(server, f"{theirs.name}-2", theirs.folder / "more")
    other.put({"b": other.file("b")})
    theirs.put({"a": theirs.file("a", 2, code="new")})
    assert (follow(copy_fields="code")["a"], follow(other.name)["b"]) == ("added", "added")
    labels = [(file.tags, file.fields) for file in map(library.store.document, "ab")]
    assert labels == [(("paid",), {"seen": True, "code": "new"}), ((), {})]


@pytest.mark.parametrize("options", [{}, {"content_field": "data"}], ids=["path", "content"])
def test_pages_go_when_their_file_is_replaced_by_an_unreadable_one(server_url, index_name, theirs, options):
    def holding(name, file):
        (theirs.folder / name).write_bytes(file)
        return {"path.real": name, "data": base64.b64encode(file).decode()}

    options, sound = options or {"path_field": "path.real", "allow": theirs.folder}, text_pdf(None)
    theirs.put({id: holding(id, sound) for id in "abc"})
    with Library(f"opensearch+{server_url}", index=index_name) as library:
        library.index_from(theirs.name, tags="kept", workers=1, **options)
        theirs.put({"a": holding("a", sound[:99]), "b": holding("other", b"words"), "c": holding("c", sound)})
        assert library.index_from(theirs.name, workers=1, **options).files["unchanged"] == 1
        assert list(fields(library)) == ["c"]
        theirs.put({"a": holding("a", sound)})
        library.index_from(theirs.name, workers=1, **options)
        assert library.store.document("a").tags == ("kept",)


def test_mistakes_are_named(library, theirs, follow, tmp_path):
    theirs.put({"a": theirs.file("a")})
    for message, options in {
        "'path.rael'": {"path_field": "path.rael"},
        "'dta'": {"content_field": "dta"},
        "'totl'": {"copy_fields": "totl"},
        "--allow": {"allow": ()},
        "not a folder": {"allow": tmp_path / "missing"},
        "query cannot be used": {"query": {"no_such_query": {}}},
        "of esdocimg's": {"index": f"{library.index_name}*"},
    }.items():
        with pytest.raises(UsageError, match=message):
            follow(**options)
    with pytest.raises(UsageError, match="Add --store URL"):
        Library(tmp_path / "store").index_from("docs", content_field="data")


def test_more_than_10000_documents(server_url, index_name, theirs, monkeypatch):
    monkeypatch.setattr(updating, "Pool", InlinePool)
    theirs.put(dict.fromkeys(map(str, range(10_050)), theirs.file("a")))
    with Library(f"opensearch+{server_url}", index=index_name) as library:
        options = {"path_field": "path.real", "allow": theirs.folder}
        assert library.index_from(theirs.name, **options).files == {"added": 10_050}
        theirs.put({"10049": None})
        assert library.index_from(theirs.name, **options).files == {"unchanged": 10_049, "removed": 1}
