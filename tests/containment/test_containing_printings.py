"""Stamps and logos as they are really printed and cut out: across text, small, tightly and loosely."""

import json
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from PIL import Image

from esdocimg import Library
from esdocimg.cli import main
from esdocimg.comparison.containing import Presence, presence
from esdocimg.containment import candidates, finding
from esdocimg.features.blank import is_blank
from esdocimg.features.keypoints import PAGE_KEYPOINTS, unpack
from esdocimg.features.sizes import grey, scaled
from esdocimg.features.spots import page_keypoints
from tests.containment.test_containing import INKS, names, stamp
from tests.search import scenes

BLUE, RED, GREEN, BLACK = (0.7, 0.6, 0.2), (0.1, 0.7, 0.7), (0.7, 0.25, 0.6), (0.6, 0.6, 0.6)


def pressed(page, name="RECEIVED", colour=BLUE, degrees=10, size=0.65, top=600):
    ink = scaled(INKS[name], size)
    motion = cv2.getRotationMatrix2D((0, 0), degrees, 1) + np.array([(0, 0, 300), (0, 0, top)])
    return (page * (1 - cv2.warpAffine(ink, motion, page.shape[1::-1])[..., None] * colour)).astype(np.uint8)


def dense(seed):
    return scenes.prose(seed, size=16)


def letter(seed):
    return scenes.prose(seed, lines=5)


@contextmanager
def library_of(folder, pages):
    with scenes.stored(folder, pages), Library(folder, index="esdocimg") as library:
        yield library


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    pages = {f"a {seed}": dense(seed) for seed in range(8)} | {
        "blue": pressed(dense(10)),
        "red": pressed(dense(11), colour=RED, degrees=-18),
        "green": pressed(dense(12), colour=GREEN, degrees=70),
        "clean": pressed(letter(13), degrees=-5),
        "like": pressed(letter(14), "REJECTED"),
    }
    with library_of(tmp_path_factory.mktemp("printings") / "store", pages) as library:
        yield library


def test_the_index_proposes_coloured_stamps_across_text_and_the_other_pages_stay_unread(archive, monkeypatch):
    for name, count in {"FIRST_ROUND": 5, "ROUND": 1, "PATIENCE": 1}.items():
        monkeypatch.setattr(candidates, name, count)
    found = archive.containing(stamp("RECEIVED"))
    assert names(found) == ["blue", "clean", "green", "red"]
    assert (found.examined, found.total, found.stopped_early, found.part) == (10, None, False, None)


def test_coloured_ink_takes_the_place_of_the_least_keypoints_and_only_where_it_crosses_print():
    crossed = pressed(dense(1))
    assert page_keypoints(crossed) != page_keypoints(grey(crossed))
    assert len(unpack(page_keypoints(crossed))) == PAGE_KEYPOINTS
    for page in (pressed(letter(1)), pressed(dense(1), colour=BLACK)):
        assert page_keypoints(page) == page_keypoints(grey(page))


def test_a_loose_box_finds_the_stamp_in_it_and_not_its_like(archive):
    page = dense(20).copy()
    page[600:760] = 255
    found = archive.containing(pressed(page)[500:810, 250:650])
    assert names(found) == ["blue", "clean", "green", "red"]
    assert np.abs(np.multiply(found.part, (400, 310, 400, 310)) - (55, 58, 338, 236)).max() < 15


def test_a_loose_box_around_a_stamp_that_no_page_has_does_not_list_its_like(archive):
    page = dense(20).copy()
    page[600:760] = 255
    assert names(archive.containing(pressed(page)[500:810, 250:650], tags="like")) == []


def test_small_printings_are_swept_for_and_the_command_says_so(tmp_path, monkeypatch, capsys):
    pages = {
        "bare": letter(1),
        "bare too": letter(2),
        "clean": pressed(letter(3), size=0.25, degrees=8),
        "crossed": pressed(dense(4), colour=BLACK, size=0.25, degrees=14, top=1000),
        "like": pressed(dense(5), "REJECTED", BLACK, size=0.25),
    }
    Image.fromarray(stamp("RECEIVED")).save(tmp_path / "stamp.png")
    command = ["containing", str(tmp_path / "stamp.png"), "--store", str(tmp_path / "store"), "--index", "esdocimg"]
    with scenes.stored(tmp_path / "store", pages):
        assert main([*command, "--json"]) == 0
        out, err = capsys.readouterr()
        assert [json.loads(line)["path"] for line in out.splitlines()] == ["/clean", "/crossed"]
        assert ("too few features for the index" in err, "Stopped early" in err) == (True, False)
        monkeypatch.setattr(finding, "SWEEP_PATIENCE", 1)
        assert main(command) == 0
        assert "Stopped early" in capsys.readouterr().err


def test_a_tight_crop_of_a_logo_is_found_although_it_would_be_a_blank_scan(tmp_path):
    blots = cv2.GaussianBlur(np.random.default_rng(1).normal(size=(90, 90)), (0, 0), 2)
    logo = (128 + 100 * np.tanh(blots / blots.std())).astype(np.uint8)
    assert is_blank(logo)
    page = letter(1).copy()
    page[1200:1290, 500:590] = logo[..., None]
    with library_of(tmp_path / "store", {"logo": page, "bare": letter(1)}) as library:
        assert names(library.containing(logo)) == ["logo"]


def test_print_that_is_crossed_is_present_and_other_letters_are_not():
    picture, like = (scaled(stamp(name), 0.3) for name in INKS)
    text = grey(dense(1))[300 : 300 + len(picture), 200 : 200 + picture.shape[1]] / 255
    pages = picture, picture * text, like, like * text, 255 * text
    assert [presence(picture, page.astype(np.uint8)).whole for page in pages] == [True, True, False, False, False]


def test_a_small_picture_whose_edges_are_largely_unseen_is_not_present():
    assert Presence(0.95, 335, unseen=0.05).whole
    assert not Presence(0.95, 335, unseen=0.3).whole
    assert Presence(0.85, 5000, unseen=0.3).whole
