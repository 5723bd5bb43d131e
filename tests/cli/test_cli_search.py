import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor

from esdocimg import Library, StoreError
from esdocimg.cli.verdicts import place
from esdocimg.drawing.results import COLORS, NEUTRAL
from esdocimg.search import batch
from esdocimg.stores.embedded import EmbeddedStore


def pages(line):
    return [(os.path.basename(hit["path"]), hit["page"]) for hit in line["hits"]]  # noqa: PTH119


def test_a_match_is_told_in_words(search, files):
    found = search(files / "photo.jpg")
    assert (found.code, found.err) == (0, "")
    assert f"Found: {files}/reports/harbour.pdf, page 2 (whole page)" in found.out
    assert "unconfirmed" not in found.out


def test_json_gives_the_outline_of_a_close_up(search, files):
    (line,) = search(files / "close-up.jpg", "--json", "--top", 1).lines
    (hit,) = line.pop("hits")
    assert line == {"query": str(files / "close-up.jpg")}
    assert set(hit) >= {"path", "page", "score", "verdict", "corners", "color", "id", "source", "tags"}
    assert (hit["document"], hit["fields"]) == (None, {})
    assert (hit["path"], hit["page"], hit["verdict"]) == (str(files / "notes/orchard.png"), 1, "match")
    assert np.allclose(hit["corners"], [(0.1, 0.13), (0.66, 0.11), (0.7, 0.34), (0.11, 0.38)], atol=0.02)


@pytest.mark.parametrize(("name", "words"), [("absent.jpg", "Not found"), ("blank.png", "Nothing to go on")])
def test_no_match_is_exit_code_1(search, files, name, words):
    refused = search(files / name)
    assert refused.code == 1
    assert words in refused.out


def test_a_page_stored_twice_is_found_in_both_files(run, files, tmp_path):
    for name in ("a.png", "b.png"):
        shutil.copy(files / "notes/orchard.png", tmp_path / name)
    run("index", "a.png", "b.png")
    told = run("search", files / "close-up.jpg")
    assert all(words in told.out for words in ("Found", "a.png", "b.png"))
    assert "Ambiguous" not in told.out


def test_an_unreadable_picture_fails_alone(search, files):
    done = search("missing.jpg", files / "reports/harbour.pdf", "--json")
    assert done.code == 3
    assert done.lines[0] == {"query": "missing.jpg", "hits": [], "error": "no such file or directory"}
    assert [(line["query_page"], pages(line)[0][1]) for line in done.lines[1:]] == [(1, 1), (2, 2)]
    assert "missing.jpg: no such file" in done.err


def test_standard_input(search, files, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((files / "photo.jpg").read_bytes())))
    (line,) = search("-", "--json").lines
    assert (line["query"], pages(line)[0]) == ("-", ("harbour.pdf", 2))


def test_filters(search, files, monkeypatch):
    monkeypatch.chdir(files)
    assert search("photo.jpg", "--under", "reports", "--tag", "reports").code == 0
    assert search("photo.jpg", "--under", "notes").code == 1
    assert search("photo.jpg", "--min-color", 0.999, "--json").lines[0]["hits"] == []
    mistyped = search("photo.jpg", "--tag", "reprots")
    assert mistyped.code == 1
    assert "No stored page passes the filters" in mistyped.err


@pytest.mark.parametrize(("signal", "field"), [("spots", "words"), ("lines", "lines"), ("profiles", "profiles")])
def test_by_asks_the_store_for_one_signal(search, files, monkeypatch, signal, field):
    asked, rank = set(), EmbeddedStore.rank

    def noting(store, asks, *more):
        asked.update(ask.field for ask in asks)
        return rank(store, asks, *more)

    monkeypatch.setattr(EmbeddedStore, "rank", noting)
    assert search(files / "notes/orchard.png", "--by", signal).err == ""
    assert asked == {field}


def test_workers_give_the_same_lines_in_the_same_order(search, files, monkeypatch):
    monkeypatch.setattr(batch, "FEWEST_FOR_WORKERS", 2)
    pictures = [files / name for name in ("reports/harbour.pdf", "blank.png", "missing.png", "photo.jpg", "blank.png")]
    alone, together = (search(*pictures, "--json", "--workers", workers) for workers in (1, 2))
    assert len(alone.lines) == 6
    assert together == alone


def test_a_store_failure_in_a_worker_is_raised(indexed, files, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "FEWEST_FOR_WORKERS", 1)
    with Library(shutil.copytree(indexed, tmp_path / "store")) as library:
        results = library.search_all(files / "photo.jpg", workers=2)
        (tmp_path / "store").rename(tmp_path / "gone")
        with pytest.raises(StoreError, match="no index"):
            list(results)


def test_show_outlines_the_picture_and_replaces_only_its_own_drawing(search, files):
    assert search(files / "close-up.jpg", "--show", "out.png").code == 0
    with Image.open("out.png") as drawing:
        page = np.asarray(drawing)[100:, 1000:]
    rows = np.flatnonzero((page == ImageColor.getrgb(COLORS["same"])).all(axis=2).any(axis=1))
    assert 0.05 < rows[0] / len(page) < rows[-1] / len(page) < 0.45
    assert search(files / "blank.png", "--show", "out.png").code == 1
    with Image.open("out.png") as drawing:
        assert drawing.getpixel((0, 0)) == ImageColor.getrgb(NEUTRAL)
    assert "is an input" in search("out.png", "--show", "./out.png").err


@pytest.mark.parametrize("name", ["mine.png", "link.png", "out.pdf", "nowhere/out.png"])
def test_show_refuses_before_it_searches(search, files, tmp_path, name):
    shutil.copy(files / "blank.png", "mine.png")
    (tmp_path / "link.png").symlink_to("mine.png")
    refused = search(files / "photo.jpg", "--show", name)
    assert (refused.code, refused.out) == (2, "")
    assert (tmp_path / "mine.png").read_bytes() == (files / "blank.png").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--top", 0],
        ["--by", "smell"],
        ["--min-color", 75],
        ["b.png", "--show", "out.png"],
        ["--kibana", "http://localhost:5601"],
        ["--password-file", "missing.txt"],
        ["--index", "*"],
    ],
)
def test_wrong_usage(search, arguments):
    refused = search("a.png", *arguments)
    assert (refused.code, refused.out) == (2, "")


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ((-0.2, -0.1, 1.2, 1.1), "whole page"),
        ((0, 0.7, 1, 0.9), "bottom"),
        ((0.6, 0, 1, 0.2), "top right"),
        ((0.3, 0.4, 0.7, 0.6), "centre"),
    ],
)
def test_a_place_in_words(box, words):
    left, top, right, bottom = box
    assert place(((left, top), (right, top), (right, bottom), (left, bottom))) == words


def test_colors(run, indexed, files):
    arguments = ["colors", files / "reports/harbour.pdf", "--page", 2, "--store", indexed]
    every = run(*arguments, "--all", "--top", 1, "--json").lines
    assert (len(every), every[0]["page"], every[0]["color"]) == (3, 2, 1.0)
    assert f"1.000      2  {files}/reports/harbour.pdf" in run(*arguments, "--features", "f4").out
    assert run("colors", files / "photo.jpg", "--threshold", 0.999, "--store", indexed).code == 1
    unread = run("colors", "missing.png", "--store", indexed)
    assert (unread.code, unread.err) == (3, "Error: missing.png: no such file or directory\n")


def test_inspect_needs_no_store(run, files, tmp_path):
    (line,) = run("inspect", files / "notes/orchard.png", "--json").lines
    assert len(line["lines"]) > 20
    assert set("".join([*line["lines"], line["rows"], line["columns"]])) <= set(map(chr, range(48, 64)))
    assert len(line["color"]) == 15
    told = run("inspect", files / "notes/orchard.png", "--plot", "plot.jpg")
    assert all(text in told.out for text in (line["lines"][0], line["discover"], line["dev_tools"]))
    with Image.open("plot.jpg") as plot:
        assert min(plot.size) > 500
    assert not (tmp_path / "default-store").exists()


def modules_after(*arguments):
    script = "import sys; from esdocimg.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True).stderr.split()
    )


def test_commands_import_only_what_they_use(files, indexed):
    assert modules_after("--help") & {"typer", "numpy", "cv2", "PIL"} == {"typer"}
    searched = modules_after("search", files / "photo.jpg", "--store", indexed)
    assert searched & {"tantivy", "elasticsearch", "elastic_transport", "fastapi", "rich"} == {"tantivy"}


def test_a_closed_pipe_ends_quietly(indexed):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "esdocimg", "status", "--store", indexed]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")
