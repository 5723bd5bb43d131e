import math
from itertools import groupby

import numpy as np
import pytest

from esdocimg.features.symbols import context_codes, grams, landmarks, low_pass, symbolize, symbolize_runs


def unfiltered(profile):
    return context_codes(landmarks(np.array(profile))).tobytes().decode()


def by_the_paper(profile):
    """Sections 2-2 and 2-3, word for word, with no arrays."""
    levels = [level for level, _ in groupby(profile)]
    turns = [(b > a, b) for a, b, c in zip(levels, levels[1:], levels[2:], strict=False) if (b > a) == (b > c)]
    text = ""
    for at, (hill, height) in enumerate(turns):
        kin = [other for kind, other in turns[at + 1 :] if kind == hill][:3]
        if len(kin) == 3:
            text += chr((56 if hill else 48) + int("".join("1" if other > height else "0" for other in kin), 2))
    return text


def test_the_two_symbols_that_the_paper_names():
    # The valley 1 is followed by 2, 3, 2: "111", so "7". The hill 6 by 5, 7, 8: "011", so ";".
    assert unfiltered([9, 1, 6, 2, 5, 3, 7, 2, 8, 0]) == "7;"


def test_an_equal_follower_is_not_higher_and_the_nearest_is_the_highest_bit():
    # The hill 5 is followed by 6, 5, 4: "100". The valley 1 by 1, 2, 0: "010".
    assert unfiltered([0, 5, 1, 6, 1, 5, 2, 4, 0, 1]) == "<2"


def test_level_stretches_turn_at_their_middle_and_shoulders_do_not_turn():
    marks = landmarks(np.array([0, 0, 1, 1, 4, 4, 4, 2, 3, 3]))
    assert (marks.places.tolist(), marks.heights.tolist(), marks.hills.tolist()) == ([5, 7], [4, 2], [True, False])


@pytest.mark.parametrize("profile", [[], [3], [2] * 50, list(range(50)), [0, 1, 0, 1, 0]])
def test_too_few_landmarks_give_no_symbol(profile):
    assert symbolize(np.array(profile), 1) == ""


def test_the_filter_is_a_gaussian():
    bell = [math.exp(-(k**2) / 8) / math.sqrt(8 * math.pi) for k in range(-20, 21)]
    assert low_pass(np.arange(41) == 20, 2) == pytest.approx(bell, abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_a_literal_reading(seed):
    profile = np.random.default_rng(seed).integers(0, 6, 200).tolist()
    assert unfiltered(profile) == by_the_paper(profile) != ""


@pytest.mark.parametrize("seed", range(10))
def test_symbols_ignore_gain_and_offset(seed):
    rng = np.random.default_rng(seed)
    profile = np.repeat(rng.integers(0, 4, 80), rng.integers(1, 30, 80))
    text = symbolize(profile, 2)
    assert len(text) > 15
    assert symbolize(profile * 1024, 2) == symbolize(profile * 0.37, 2) == symbolize(profile + 3, 2) == text


@pytest.mark.parametrize("seed", range(10))
def test_hills_and_valleys_alternate_and_a_part_gives_a_substring(seed):
    profile = np.random.default_rng(seed).random(1000)
    text = symbolize(profile, 2)
    assert {frozenset(symbol >= "8" for symbol in text[k::2]) for k in (0, 1)} == {frozenset([b]) for b in (0, 1)}
    assert set(text) <= set("0123456789:;<=>?")
    part = symbolize(profile[300:700], 2)[2:-2]
    assert len(part) > 20
    assert part in text


def test_runs_do_not_look_past_their_own_end():
    runs = [np.pad(np.random.default_rng(seed).random(size), 12) for seed, size in enumerate((300, 4, 200))]
    together = symbolize_runs(np.concatenate(runs), np.array([0, 324, 352]), 1)
    assert together[1] == ""
    for run, text in ((runs[0], together[0]), (runs[2], together[2])):
        assert symbolize(run, 1) in text
        assert len(text) <= len(symbolize(run, 1)) + 1  # The valley between two runs falls to one of them.


def test_grams():
    assert grams("0;7?0;", 4) == ["0;7?", ";7?0", "7?0;"]
    assert grams("0;7", 4) == []
