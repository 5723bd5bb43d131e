import os
import random

import cv2
import numpy as np
import pytest
from PIL import Image

from esdocimg import Library, UsageError
from esdocimg.cli import main
from esdocimg.containment import candidates, looking
from esdocimg.features.page import describe
from esdocimg.samples import WORDS
from esdocimg.stores.protocol import FileRecord, Scope
from simulation import alterations
from tests.search import scenes

INKS = {
    name: alterations.stamp((name, "Accounts" if name == "RECEIVED" else "Legal 42"))
    for name in ("RECEIVED", "REJECTED")
}
TEXTS = [random.Random(seed).choices(WORDS, k=400) for seed in range(3)]
MOTION = cv2.getRotationMatrix2D((210, 110), 20, 0.8) + np.array([(0, 0, 300), (0, 0, 600)])


def stamped(page, name):
    ink = cv2.warpAffine(INKS[name], MOTION, page.shape[1::-1])
    return (page * (1 - 0.6 * ink[..., None])).astype(np.uint8)


def stamp(name):
    return (255 - 200 * INKS[name]).astype(np.uint8)


def typeset(words, size=11, margin=70):
    return alterations.rendered(alterations.typeset(words, size, margin), 128)


def names(found):
    return sorted(each.path[1:] for each in found)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    pages = {
        "received": stamped(scenes.prose(1), "RECEIVED"),
        "received sideways": np.rot90(scenes.scan(stamped(scenes.invoice(1), "RECEIVED"))),
        "rejected": stamped(scenes.prose(1), "REJECTED"),
        "bare": scenes.prose(1),
        "text": typeset(TEXTS[0]),
        "text upside down": np.rot90(typeset(TEXTS[1][:90] + TEXTS[0][100:220], 12, 110), 2),
        "other text": typeset(TEXTS[2]),
        "blank": np.full((900, 700, 3), 255, np.uint8),
    }
    folder = tmp_path_factory.mktemp("containing") / "store"
    with scenes.stored(folder, pages), Library(folder, index="esdocimg") as library:
        yield library


def test_a_stamp_is_found_askew_and_across_print_and_its_like_is_not(library):
    found = {each.path[1:]: each for each in library.containing(stamp("RECEIVED"))}
    assert sorted(found) == ["received", "received sideways"]
    corners = cv2.transform(np.array([[(0, 0), (420, 0), (420, 220), (0, 220)]], float), MOTION)[0] / (1100, 1450)
    assert np.abs(found["received"].corners - corners).max() < 0.01
    assert names(library.containing(stamp("REJECTED"))) == ["rejected"]
    assert names(library.containing(stamp("RECEIVED"), tags="rejected")) == []


def test_a_blank_form_lists_its_filled_copy(library):
    assert names(library.containing(scenes.invoice(0, filled=False))) == ["received sideways"]


def test_a_passage_is_found_in_other_lines_and_search_calls_it_similar(library):
    passage = typeset(TEXTS[0][150:210], 13, 140)[100:420]
    found = {each.path[1:]: each for each in library.containing(passage)}
    assert {name: each.rewrapped for name, each in found.items()} == {"text": True, "text upside down": True}
    (left, top), _, (right, bottom), _ = found["text"].corners
    assert (left < 0.2, right > 0.8, 0.2 < top < bottom < 0.4) == (True, True, True)
    hit = library.search(passage, tags="text", under="/text").hits[0]
    assert (hit.verdict, hit.corners) == ("similar", found["text"].corners)
    assert names(library.containing(typeset(TEXTS[0][150:180] + TEXTS[1][300:330], 13, 140)[100:420])) == []


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_there_is_no_top(location, index_name, store, monkeypatch):
    """Workers take the later pages, and the ranking ends before the pages do."""
    monkeypatch.setattr(looking, "FIRST_BATCHES", 1)
    for name in ("MAX_RANKED", "FIRST_DEPTH", "FIRST_ROUND"):
        monkeypatch.setattr(candidates, name, 10)
    page = describe(stamped(np.full((1000, 800, 3), 255, np.uint8), "RECEIVED"))
    with store.writer() as writer:
        writer.put(FileRecord("test", "/many.pdf", "stamp", "digest", 50), [page] * 50)
    with Library(location, index=index_name) as library:
        found = library.containing(stamp("RECEIVED"), workers=2)
        assert sorted(each.page for each in found) == list(range(1, 51))
        assert (found.total, found.too_poor, found.stopped_early) == (50, False, False)


def test_every_page_is_looked_at_on_request(library, tmp_path, capsys):
    Image.fromarray(stamp("REJECTED")).save(tmp_path / "stamp.png")
    command = ["containing", str(tmp_path / "stamp.png"), "--store", str(library._location), "--index", "esdocimg"]
    assert main([*command, "--every-page"]) == 0
    out, err = capsys.readouterr()
    assert ("/rejected" in out, err) == (True, "Found on 1 of 8 pages.\n")
    assert main([*command, "--tag", "bare"]) == 1


@pytest.mark.parametrize("grain", [0, 10])
def test_a_blank_picture_is_refused(library, grain):
    with pytest.raises(UsageError, match="blank"):
        library.containing(np.random.default_rng(1).normal(200, grain, (200, 200)).astype(np.uint8))


@pytest.mark.parametrize("shape", [(12, 12), (14, 3000), (900, 13), (300, 300)])
def test_a_plain_shape_in_a_picture_of_any_proportions_is_on_no_page(library, shape):
    picture = np.full(shape, 255, np.uint8)
    picture[shape[0] // 4 : -shape[0] // 4, shape[1] // 4 : -shape[1] // 4] = 0
    found = library.containing(picture, tags="received")
    assert (list(found), found.failures) == ([], [])


def crashing_work(state, ids):
    """Ends its worker at the first page of the store's order."""
    first = state[1].browse(Scope(), None, 1)[0]
    for name in ids:
        if name == first:
            os._exit(1)
        yield from REAL_WORK(state, [name])


REAL_WORK = looking._work


def test_a_crashed_worker_costs_one_page(library, monkeypatch):
    monkeypatch.setattr(looking, "FIRST_BATCHES", 0)
    monkeypatch.setattr(looking, "_work", crashing_work)
    found = library.containing(stamp("REJECTED"), workers=2, every_page=True)
    assert names(found) == ["rejected"]
    assert [page.id for page, _ in found.failures] == library.store.browse(Scope(), None, 1)
