"""Seeded pages and records, made without pictures."""

import random

from esdocimg.features.record import KEYPOINT_BYTES, Description
from esdocimg.stores import Connection
from esdocimg.stores.protocol import Ask, FileRecord, Scope

SYMBOLS = "0123456789:;<=>?"
QUICK = Connection(waits=(0.001,) * 5)


def make_page(seed, *, spots=40, lines=3, preview=300):
    chance = random.Random(seed)

    def symbols():
        return "".join(chance.choices(SYMBOLS, k=40))

    return Description(
        lines=tuple(symbols() for _ in range(lines)),
        rows=symbols(),
        columns=symbols(),
        color=tuple(chance.uniform(-50, 50) for _ in range(15)),
        spots=chance.randbytes(spots * KEYPOINT_BYTES),
        preview=chance.randbytes(preview),
        thumbnail=chance.randbytes(50),
    )


def make_pages(name, count, **sizes):
    return [make_page(f"{name} {number}", **sizes) for number in range(count)]


def record(path, pages=1, *, source="here", digest="one", stamp="first", tags=(), **more):
    return FileRecord(source, path, stamp, digest, pages, tags, **more)


def put(store, path, pages, **particulars):
    file = record(path, len(pages), **particulars)
    with store.writer() as writer:
        writer.put(file, pages)
    return file


def grams(text, length):
    return sorted({text[start : start + length] for start in range(len(text) - length + 1)})


def places(store, ids):
    return [(page.path, page.page) for page in store.fetch(list(ids))]


def found(store, page, top=10, **scope):
    """The places of the pages that share visual words with `page`, best first."""
    (hits,) = store.rank([Ask("words", page.words)], top, Scope(**scope))
    return places(store, (hit.id for hit in hits))


def then_fail(pages, error):
    yield from pages
    raise error
