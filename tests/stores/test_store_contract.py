"""What all three stores must do alike."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from esdocimg.errors import MissingIndexError, StoreError, UnreadableError, UsageError
from esdocimg.features.colors import FEATURE_SETS, tanimoto
from esdocimg.features.record import KEYPOINT_BYTES, Description
from esdocimg.features.symbols import DEFAULT_NGRAM
from esdocimg.stores import Layout, open_store, set_up, tear_down
from esdocimg.stores.protocol import MAX_TERMS, Ask, ColorFilter, Position, Scope
from esdocimg.stores.server import paging
from tests.stores.made_pages import found, grams, make_page, make_pages, places, put, record, then_fail

BLANK = Description((), "", "", (0.0,) * 15, b"", b"", b"")


def test_an_empty_store_answers_everything_with_nothing(store):
    assert store.ngram == DEFAULT_NGRAM
    assert store.rank([Ask("words", ["abcdef"]), Ask("lines", [])], 5, Scope()) == [[], []]
    assert store.rank([], 5, Scope()) == store.fetch([]) == store.fetch(["gone"]) == []
    assert store.browse(Scope(), None, 5) == list(store.files()) == []
    with pytest.raises(StoreError, match="List it again"):
        store.browse(Scope(), "gone", 5)
    assert list(store.by_color(Scope(color=ColorFilter(BLANK.color)), None)) == []
    assert replace(store.totals(), bytes=0) == type(store.totals())(0, 0, 0, 0, {}, {})


def test_pages_come_back_as_they_were_put(store):
    pages = [make_page(1), BLANK, make_page(2, lines=0)]
    file = put(store, "/docs/a.pdf", pages, tags=("z", "a"))
    assert list(store.files()) == [file]
    assert list(store.descriptions(file)) == pages

    first, _, third = store.browse(Scope(), None, 9)
    last, page = store.fetch([third, "gone", first], ["spots", "thumbnail"])
    assert (last.page, page.page, page.id, page.source, page.tags) == (3, 1, first, "here", ("z", "a"))
    assert (page.color, page.spots, page.thumbnail) == (pages[0].color, pages[0].spots, pages[0].thumbnail)
    assert page.preview == b""
    assert store.fetch([first], ["preview"])[0].preview == pages[0].preview

    put(store, "/docs/b.pdf", [make_page(3)], tags=("a",), source="there")
    totals = store.totals()
    assert (totals.files, totals.pages, totals.blank_pages) == (2, 4, 1)
    assert (totals.tags, totals.sources) == ({"a": 4, "z": 3}, {"here": 3, "there": 1})
    assert totals.bytes > 0


def test_each_field_ranks_its_page_first(store):
    pages = make_pages("a", 5)
    put(store, "/a.pdf", pages)
    absent = [f"{number:06x}" for number in range(MAX_TERMS - 45)]
    asks = [
        Ask("words", absent + pages[1].words + pages[0].words[:5]),
        Ask("lines", grams(pages[2].lines[1], store.ngram)),
        Ask("profiles", grams(pages[3].rows, store.ngram)),
        Ask("profiles", grams(pages[4].columns, store.ngram)),
        Ask("lines", grams(pages[2].lines[0][-5:] + pages[2].lines[1][:9], store.ngram)),  # across two lines
    ]
    ranked = store.rank(asks, 3, Scope(under="/a.pdf"))
    numbers = [[page for _, page in places(store, (hit.id for hit in hits))] for hits in ranked]
    assert numbers == [[2, 1], [3], [4], [5], []]
    assert ranked[0][0].score > ranked[0][1].score > 0


def test_words_weigh_by_rarity_and_not_by_the_length_of_the_page(store):
    def page(*words, filler=0):
        spots = b"".join(bytes.fromhex(word).ljust(KEYPOINT_BYTES, b"\0") for word in words)
        return replace(BLANK, spots=spots + make_page(filler, spots=filler).spots)

    put(store, "/a.pdf", [page("aaaaaa"), page("aaaaaa", filler=900), page("bbbbbb", filler=500), page("aaaaaa")])
    (hits,) = store.rank([Ask("words", ["aaaaaa", "bbbbbb"])], 4, Scope())
    assert [page for _, page in places(store, (hit.id for hit in hits))] == [3, 1, 2, 4]
    assert hits[0].score > hits[1].score == hits[2].score == hits[3].score


def test_ties_break_by_id_whatever_the_order_of_writing(store):
    page = make_page(1, spots=5, lines=1)
    for name in "cab":
        put(store, f"/{name}.pdf", [page] * 40)
    expected = sorted(store.browse(Scope(), None, 999))[:3]
    asks = [Ask("words", page.words), Ask("lines", grams(page.lines[0], store.ngram))]
    assert [[hit.id for hit in hits] for hits in store.rank(asks, 3, Scope())] == [expected, expected]


def test_scopes_filter_before_the_top_is_cut(store):
    page = make_page(1)
    weaker = replace(page, spots=page.spots[: 10 * KEYPOINT_BYTES], color=BLANK.color)
    paths = {"/a/bc/1": ("x",), "/a/b/2": ("x", "y"), "/a/b/c/3": ("Y",), "C:\\a\\b\\4": (), "/a/b\\c": ()}
    with store.writer() as writer:
        writer.put(record("/top.pdf", 5), [page] * 5)
        for path, tags in paths.items():
            writer.put(record(path, tags=tags), [weaker])

    def within(**scope):
        hits = sorted(path for path, _ in found(store, page, top=2, **scope))
        assert hits == sorted(path for path, _ in places(store, store.browse(Scope(**scope), None, 9)))
        return hits

    assert within(under="/a/b") == within(under="/a/b/") == ["/a/b/2", "/a/b/c/3"]
    assert within(under="/a/b/2") == within(tags=("x", "y")) == within(tags=("x",), under="/a/b") == ["/a/b/2"]
    assert within(under="C:\\a") == within(under="C:\\") == ["C:\\a\\b\\4"]
    assert within(under="/a/b/c/3/more") == within(under="/to") == within(under="a") == within(tags=("/a",)) == []
    assert within(tags=("x",), color=ColorFilter(BLANK.color)) == ["/a/b/2", "/a/bc/1"]
    assert within(tags=("x",), color=ColorFilter(page.color)) == []
    assert len(list(store.files(under="/"))) == 5
    assert {file.path for file in store.files("here", "/a/b")} == {"/a/b/2", "/a/b/c/3"}


def test_any_text_round_trips(store):
    texts = ["bad\udc80\udcff", "bad\ufffd\ufffd", "\ud83d", "a\n\t\0\x1b[31m", "日本語 😀", "*?'\"%_\\", "長" * 40_000]
    files = {record(f"/{text}/{text}.pdf", source=text, stamp=text, tags=(text, "")) for text in texts}
    with store.writer() as writer:
        for file in files:
            writer.put(file, [make_page(1)])
    assert set(store.files()) == files
    assert store.totals().sources == dict.fromkeys(texts, 1)
    for file in files:
        (page,) = store.fetch(store.browse(Scope(file.tags, f"/{file.source}"), None, 9))
        assert (page.source, page.path, page.tags) == (file.source, file.path, file.tags)
        assert list(store.files(file.source)) == [file]


def test_browsing_goes_by_path_and_page(store):
    with store.writer() as writer:
        for path, count in (("/b", 11), ("/c", 1), ("/a", 2)):
            writer.put(record(path, count), make_pages(path, count))
    ids = []
    while step := store.browse(Scope(), ids[-1] if ids else None, 4):
        ids += step
    assert places(store, ids) == [("/a", 1), ("/a", 2), *(("/b", page) for page in range(1, 12)), ("/c", 1)]


def test_a_listing_goes_on_from_a_file_that_is_gone_and_finds_names(store):
    paths = ["/a/U\u0308bung (1).pdf", "/b/gone.pdf", "/b/übung.PDF", "/übung/c.*.pdf"]
    files = [put(store, path, make_pages(path, 2)) for path in paths]

    def listed(after=Position(), **options):  # noqa: B008
        return places(store, (position.id for position in store.positions(Scope(), after, 9, **options)))

    gone = store.positions(Scope(), Position("/b"), 1)[0]
    with store.writer() as writer:
        writer.remove(files[1])
    assert listed(gone, first_pages=True) == [(path, 1) for path in paths[2:]]
    for named, expected in {"ÜBUNG ": [0, 2], "(1  üb": [0], "übung c.": [], ".*": [3], "?": [], '"\\[': []}.items():
        assert listed(named=named) == [(paths[at], page) for at in expected for page in (1, 2)]


def test_a_folders_children_are_its_files_and_one_file_of_each_subfolder(store, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    inner = ["1.pdf", "a b/1", "a/p/1", "a/q/1", "a/r/1", "a/s/1", "a0/1", "back\\slash"]
    with store.writer() as writer:
        for path in [*(f"/top/{name}" for name in inner), "/2.pdf", "C:\\Scans\\3.tif", "bucket/4", "5"]:
            writer.put(record(path, 2, tags=("deep",) * path.endswith("/r/1")), [BLANK] * 2)

    def children(**scope):
        return sorted(places(store, (each.id for each in store.children(Scope(**scope), 5))))

    assert children(under="/top") == [(f"/top/{inner[at]}", 1) for at in (0, 1, 2, 6, 7)]
    assert children(under="/top", tags=("deep",)) == [("/top/a/r/1", 1)]
    assert [path for path, _ in children()] == ["/2.pdf", "/top/1.pdf", "5", "C:\\Scans\\3.tif", "bucket/4"]
    assert store.children(Scope(under="/top"), 4) is None


def test_the_revision_changes_with_whatever_leaves_the_totals_as_they_are(store):
    put(store, "/a", [BLANK])
    revisions = [store.revision()]
    put(store, "/a", [BLANK], digest="other")
    revisions.append(store.revision())
    file = put(store, "/a", [BLANK], digest="other", fields={"paid": True})
    revisions.append(store.revision())
    with store.writer() as writer:
        writer.remove(file)
        writer.put(record("/b", 1), [BLANK])
    assert len({*revisions, store.revision(), store.revision()}) == 4


def test_colors_agree_with_the_formula(store):
    pages = [*make_pages("a", 12), BLANK]
    put(store, "/a.pdf", pages)
    for features in FEATURE_SETS:
        expected = sorted(((tanimoto(pages[0].color, page.color, features), at) for at, page in enumerate(pages, 1)))
        expected = [pair for pair in reversed(expected) if pair[0] >= -0.1]
        hits = list(store.by_color(Scope(color=ColorFilter(pages[0].color, -0.1, features)), None))
        assert [page for _, page in places(store, (hit.id for hit in hits))] == [at for _, at in expected]
        assert [hit.score for hit in hits] == pytest.approx([score for score, _ in expected], abs=2e-6)
    for page in pages:
        assert [hit.score for hit in store.by_color(Scope(color=ColorFilter(page.color, 1.0)), None)] == [1.0]
    assert len(list(store.by_color(Scope(color=ColorFilter(pages[0].color, -1)), 3))) == 3


def test_a_put_replaces_and_a_removal_removes(store):
    old, new = make_pages("old", 3), make_pages("new", 2)
    first = put(store, "/a.pdf", old)
    other = put(store, "/a.pdf", old[:1], source="there")
    changed = put(store, "/a.pdf", new, digest="two")
    assert set(store.files()) == {changed, other}
    assert (found(store, old[2]), found(store, new[1]), store.totals().pages) == ([], [("/a.pdf", 2)], 3)
    with pytest.raises(StoreError, match="no longer"):
        list(store.descriptions(first))

    retagged, moved = replace(changed, tags=("t",), stamp="later"), replace(other, path="/b.pdf")
    with store.writer() as writer:
        writer.put(retagged, store.descriptions(changed))
        writer.put(moved, store.descriptions(other))
        writer.remove(other)
        writer.remove(record("/never stored"))
    assert set(store.files()) == {retagged, moved}
    assert (found(store, new[0], tags=("t",)), found(store, old[0])) == ([("/a.pdf", 1)], [("/b.pdf", 1)])


def test_the_last_word_on_a_file_in_one_commit_stands(store):
    kept = record("/a", digest="two")
    with store.writer() as writer:
        writer.put(record("/a", 2), make_pages("a", 2))
        writer.remove(kept)
        writer.put(kept, [make_page(1)])
        with pytest.raises(UnreadableError):
            writer.put(replace(kept, stamp="later"), then_fail([make_page(1)], UnreadableError()))
        writer.put(record("/b"), [make_page(2)])
        writer.remove(record("/b"))
    assert (list(store.files()), store.totals().pages) == ([kept], 1)


def test_a_file_that_fails_midway_keeps_its_pages(store, monkeypatch):
    monkeypatch.setattr("esdocimg.stores.server.bulk.BATCH_BYTES", 6000)
    old, new = make_pages("old", 2), make_pages("new", 5)
    file = put(store, "/a.pdf", old)
    with store.writer() as writer:
        with pytest.raises(UnreadableError):
            writer.put(record("/a.pdf", 6, digest="two"), then_fail(new, UnreadableError()))
        with pytest.raises(ValueError, match="shorter"):
            writer.put(record("/short.pdf", 6), new)
        writer.put(record("/b.pdf"), [make_page(1)])
    assert set(store.files()) == {file, record("/b.pdf")}
    assert (list(store.descriptions(file)), found(store, new[0]), store.totals().pages) == (old, [], 3)


def test_ctrl_c_keeps_the_whole_files(store):
    with pytest.raises(KeyboardInterrupt), store.writer() as writer:
        writer.put(record("/a"), [make_page(1)])
        writer.put(record("/b", 2), then_fail([make_page(2)], KeyboardInterrupt()))
    assert (list(store.files()), found(store, make_page(1))) == ([record("/a")], [("/a", 1)])
    put(store, "/b", [make_page(2)])
    assert found(store, make_page(2)) == [("/b", 1)]


def test_threads_search_while_another_opening_writes(store, location, index_name):
    pages = make_pages("a", 4)
    put(store, "/0", pages[:1])
    with closing(open_store(location, index=index_name)) as other, other.writer() as writer:
        with ThreadPoolExecutor(4) as pool:
            searches = [pool.submit(found, store, pages[0]) for _ in range(20)]
            for number in (1, 2, 3):
                writer.put(record(f"/{number}"), [pages[number]])
                writer.commit()
                assert found(store, pages[number]) == [(f"/{number}", 1)]
        assert [search.result() for search in searches] == [[("/0", 1)]] * 20


def test_an_index_is_made_only_on_request_and_can_be_removed(location, index_name):
    with pytest.raises(MissingIndexError, match="There is no index"):
        open_store(location, index=index_name)
    set_up(location, index=index_name, layout=Layout(ngram=4))
    with closing(open_store(location, index=index_name)) as store:
        put(store, "/a", [replace(BLANK, lines=("01:;<=>?",))])
        assert store.ngram == 4
        assert len(store.rank([Ask("lines", ["<=>?"])], 1, Scope())[0]) == 1
    with pytest.raises(UsageError, match="made with ngram 4"):
        open_store(location, index=index_name, create=True, layout=Layout(ngram=5))
    tear_down(location, index=index_name)
    with pytest.raises(StoreError, match="There is no index"):
        tear_down(location, index=index_name)
