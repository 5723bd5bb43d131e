"""Rebuilding behind an alias as docs/cluster/setup.md describes it, while others write."""

import pytest

from esdocimg import Library, StoreError
from esdocimg.ingest import updating
from esdocimg.stores import Layout
from tests.ingest.quick import InlinePool, content


@pytest.fixture
def opened(request, server_url, index_name, monkeypatch):
    """Gives a Library of the alias, or of the index whose name has this ending."""

    def open_(ending="", url=server_url):
        request.addfinalizer((library := Library(f"opensearch+{url}", index=index_name + ending)).close)
        return library

    monkeypatch.setattr(updating, "Pool", InlinePool)
    open_("-1").setup(alias=index_name)
    open_("-2").setup(Layout(shards=2))
    return open_


def add(library, *ids, **options):
    outcomes = library.add_all({"id": id, "file": content(id, 2), **options} for id in ids)
    assert {each.status for each in outcomes} == {"added"}


def held(library):
    return {file.document or file.path: (file.pages, set(file.tags)) for file in library.store.files() if file.complete}


def test_what_changes_during_and_after_the_copy_is_kept(opened, index_name, tmp_path):
    def change_others(progress):
        if progress.files_done == 1:
            live.remove(ids=["removed", "removed too"])
            for id in ("replaced", "replaced too"):
                live.add(content("longer", 3), id=id)

    live = opened()
    (tmp_path / "scan").write_bytes(content("scan", 1))
    (tmp_path / "stays").write_bytes(content("stays", 2))
    live.index(tmp_path, tags="kept")
    add(live, "same", "tagged", "removed", "removed too", "removed later", "replaced", "replaced too", tags="old")
    assert not live.copy(opened("-2"), on_progress=change_others).failures
    add(live, "added")
    live.add(id="tagged", tags="new", untag="old")
    live.remove(ids="removed later")
    (tmp_path / "scan").unlink()
    live.index(tmp_path)
    add(opened("-2"), "only in the new")
    expected = held(live) | {"only in the new": (2, set())}

    told = opened("-2").setup(alias=index_name)
    opened("-1").tear_down()
    assert (held(opened()), "Caught up" in told[-1]) == (expected, True)
    (tmp_path / "scan").write_bytes(content("scan", 1))
    opened().index(tmp_path)
    assert held(opened())[str(tmp_path / "scan")] == (1, {"kept"})


def test_changes_on_either_side_of_the_move_itself_are_kept(opened, proxy, index_name):
    def move(request, forward):
        add(live, "added before")
        live.remove(ids="removed before")
        reply = forward(request)
        add(live, "added after")
        live.remove(ids="removed after")
        return reply

    add(live := opened(), "same", "removed before", "removed after")
    live.copy(opened("-2"))
    proxy.inject(move, "_aliases")
    opened("-2", proxy.url).setup(alias=index_name)
    assert held(live).keys() == {"same", "added before", "added after"}


def test_a_write_that_the_move_cuts_off_is_not_reported_as_done(opened, proxy, index_name):
    def move_first(request, forward):
        opened("-2").setup(alias=index_name)
        return forward(request)

    add(opened(), "same")
    opened().copy(opened("-2"))
    proxy.inject(move_first, "_bulk", times=1)
    with pytest.raises(StoreError, match=r"alias .* moved during this run"):
        add(opened("", proxy.url), "late")
    assert held(opened()).keys() == {"same"}


def test_the_alias_stays_if_a_file_cannot_follow(opened, server, index_name):
    add(live := opened(), "same")
    live.copy(opened("-2"))
    live.add(content("late", 1), id="late", fields={"due": "soon"})
    opened("-2").add(id="same", fields={"due": True})
    with pytest.raises(StoreError, match=r"alias stays .*'late' cannot be copied"):
        opened("-2").setup(alias=index_name)
    assert list(server.json("GET", f"/{index_name}")) == [f"{index_name}-1"]
