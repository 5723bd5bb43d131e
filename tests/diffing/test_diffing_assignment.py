"""The joint assignment, on stacks that are written out: `A1` is page 1 of A, `T` the last page of any, `?` foreign."""

import random

import pytest

from esdocimg.diffing.assignment import Label, assign

LENGTHS = {"A": 3, "B": 3, "C": 3, "S": 1}


def costs(name, lengths):
    if name == "?":
        return {None: 4.5}
    if name == "T":
        return {Label(file, pages, pages): 0 for file, pages in lengths.items() if pages > 1}
    file = name.rstrip("0123456789")
    return {Label(file, int(name[len(file) :]), lengths[file]): 0}


def sorted_out(stack, lengths=LENGTHS):
    """For each copy its file, and the slot of each of its pages."""
    copies = assign([costs(name, lengths) for name in stack.split()])
    return [(copy.file, [copy.slots.get(page) for page in range(1, copy.pages + 1)], *copy.repeats) for copy in copies]


@pytest.mark.parametrize(
    ("stack", "copies"),
    [
        ("B1 B2 T C1 C2 T", [("B", [0, 1, 2]), ("C", [3, 4, 5])]),
        ("T C2 C1 T B2 B1", [("C", [2, 1, 0]), ("B", [5, 4, 3])]),
        ("B1 B2 T T C2 C1", [("B", [0, 1, 2]), ("C", [5, 4, 3])]),
        ("B1 B2 C1 C2 ? T", [("B", [0, 1, None]), ("C", [2, 3, 5])]),
        ("T T C2 B1 C1 S1 B2", [("B", [3, 6, 0]), ("C", [4, 2, 1]), ("S", [5])]),
        ("B1 B2 T B1 B2 T", [("B", [0, 1, 2]), ("B", [3, 4, 5])]),
        ("B1 B2 T T B2 B1", [("B", [0, 1, 2]), ("B", [5, 4, 3])]),
        ("B1 B1 B2 B2 B3 B3", [("B", [0, 2, 4]), ("B", [1, 3, 5])]),
        ("B2 B3 B1 B2 B3", [("B", [None, 0, 1]), ("B", [2, 3, 4])]),
        ("B1 B2 B2 B3", [("B", [0, 1, 3], (2, 2))]),
        ("B1 B2 B3 B1", [("B", [0, 1, 2]), ("B", [3, None, None])]),
        ("S1 S1", [("S", [0]), ("S", [1])]),
        ("? ?", []),
    ],
)
def test_pages_go_with_their_neighbours(stack, copies):
    assert sorted_out(stack) == copies


@pytest.mark.parametrize("seed", range(20))
def test_shuffled_documents_with_one_last_page_all_come_out_whole(seed):
    chance = random.Random(seed)
    lengths = {file: chance.randint(2, 5) for file in "ABCDEFGH"}
    pages = [
        f"{file}{page}" if page < lengths[file] else "T" for file in "BDEH" for page in range(1, lengths[file] + 1)
    ]
    chance.shuffle(pages)
    copies = sorted_out(" ".join(pages), lengths)
    assert sorted(file for file, *_ in copies) == list("BDEH")
    assert sorted(slot for _, slots in copies for slot in slots) == list(range(len(pages)))
