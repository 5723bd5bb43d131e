import random
from itertools import pairwise

import pytest

from esdocimg.redline.alignment import align, common
from esdocimg.redline.edits import edits_of
from esdocimg.redline.tokens import Token, in_order


def tokens(text):
    """A `|` ends a line, and a `#` a page."""
    found = []
    for number, page in enumerate(text.split("#"), 1):
        lines = [
            [Token(word, (10 * at, 5 * row, 10 * at + 9, 5 * row + 4), number) for at, word in enumerate(line.split())]
            for row, line in enumerate(page.split("|"))
        ]
        found += [token for line in in_order(lines) for token in line]
    return found


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("the docu-|ment is read-|only", "the document|is read-only", []),
        ("see example.org/|terms now", "see example.org/terms|now", []),
        ("we re-sign it", "we resign it", [("re-sign", "resign")]),
        ("it is now|here", "it is nowhere", [("now", "nowhere"), ("here", "")]),
        ("pay 10|000 now", "pay 10000 now", [("10", "10000"), ("000", "")]),
        ("a b c|1 note#d e f g", "a b c d e f|1 note#g", []),
        ("a b c|1 a long foot note#d e", "a b c d|1 a long foot note#e", []),
        ("a b|c d e f|g", "c d e f|a b|g", [("a b", ""), ("", "a b")]),
    ],
)
def test_breaks_of_lines_and_pages_are_no_edits(old, new, edits):
    assert [(each.was, each.now) for each in edits_of(align(tokens(old), tokens(new)))] == edits


@pytest.mark.parametrize("period", [50, 20_000], ids=["the same page again and again", "all pages differ"])
def test_long_texts_keep_all_but_the_edited_words(period):
    chance = random.Random(period)
    old = [str(each) for each in chance.choices(range(300), k=period)] * (20_000 // period)
    new = old.copy()
    for _ in range(20):
        new[(at := chance.randrange(len(new))) : at + 1] = ["x"] * chance.randrange(3)
    pairs = common(old, new)
    assert all(old[i] == new[j] for i, j in pairs)
    assert all(a < c and b < d for (a, b), (c, d) in pairwise(pairs))
    assert len(pairs) >= len(old) - 20
