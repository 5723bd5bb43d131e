"""Trials of what happens to paperwork: it is written on, struck out, filled in, revised and exported again."""

from __future__ import annotations

import difflib
import re
import subprocess
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import pikepdf
import pypdfium2 as pdfium
from PIL import Image

from benchmarks.scoring import place
from benchmarks.trials import pens
from benchmarks.trials.bench import (
    Bench,
    Outcomes,
    caught,
    cleared,
    covers,
    differences,
    page_of,
)
from benchmarks.yardstick import WHOLE
from simulation import captures
from simulation.captures import Region

WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
"""A run of letters and digits, or one character of a script without spaces."""
ACROSS_THE_DESK = captures.camera(tilt=(10, 35), roll=45, pixels=(1400, 2000), fill=0.75)


def in_fractions(page: pdfium.PdfPage, left: float, bottom: float, right: float, top: float) -> Region:
    (x, _, _, y), (width, height) = page.get_cropbox(), page.get_size()
    return (left - x) / width, (y - top) / height, (right - x) / width, (y - bottom) / height


def words_of(page: pdfium.PdfPage) -> list[tuple[str, Region]]:
    letters = page.get_textpage()
    text = "".join(letters.get_text_range(index, 1)[:1] or " " for index in range(letters.count_chars()))
    boxes = (
        (word[0], np.array([letters.get_charbox(index) for index in range(*word.span())]))
        for word in WORD.finditer(text)
    )
    return [(word, in_fractions(page, *each[:, :2].min(axis=0), *each[:, 2:].max(axis=0))) for word, each in boxes]


def within(pixels: np.ndarray, box: Region) -> np.ndarray:
    (left, top), (right, bottom) = pens.corners(pixels, box).clip(0).astype(int)
    return pixels[top : bottom + 1, left : right + 1]


def dark_words(path: Path, pixels: np.ndarray) -> list[Region]:
    """The first page's words of three letters or more that stand dark on light, where a pen shows."""
    boxes = [
        box
        for word, box in words_of(pdfium.PdfDocument(path)[0])
        if len(word) > 2 and (box[2] - box[0]) > 1.5 * (box[3] - box[1])
    ]
    return [
        box
        for box in boxes
        if (patch := within(pixels, box)).size and np.percentile(patch, 75) > 200 and patch.min() < 130
    ]


def first_pages(originals: Sequence[Path]) -> list[list]:
    return [[[path.name, 1]] for path in originals]


def handwritten(photocopy: bool, bench: Bench) -> Outcomes:
    pictures, answers = bench.truth("handwritten")
    if photocopy:
        sheets = (
            captures.binary_scan(lambda _, p=p: np.array(Image.open(p).convert("RGB")), WHOLE, bench.rng)
            for p in pictures
        )
        pictures = [bench.save(f"{number}.png", sheet) for number, sheet in enumerate(sheets)]
    for outcome in bench.found(bench.store([bench.data / "handwritten/library"]), pictures, answers):
        hit = outcome.answer
        changed = differences(hit, "changed") if outcome.marks.get("first") else []
        blank = page_of(Path(hit["path"]), hit["page"])(100) if changed else None
        outcome.marks["bare"] = any(within(blank, each["box"]).min() > 200 for each in changed)
        yield outcome


def struck(bench: Bench) -> Outcomes:
    originals, pictures, changes = bench.originals(), [], []
    for number, path in enumerate(originals):
        page = page_of(path)(200)
        changes.append(tuple(bench.rng.choice(dark_words(path, page))))
        (pens.strike, pens.scribble)[number % 2](page, changes[-1], bench.rng)
        pictures.append(bench.scan(path.stem, lambda _, page=page: page))
    hits = bench.first_hits(bench.store(originals), pictures)
    for original, picture, hit, box in zip(originals, pictures, hits, changes, strict=True):
        marks = caught(hit, box) | caught(bench.run("diff", original, picture)[0], box, "diff ")
        yield bench.outcome(picture.name, original.name, marks, hit | {"change": box})


def annotated(bench: Bench) -> Outcomes:
    """Honest marks: two words underlined, and three real handwritten ones on bare paper."""
    originals, pictures = bench.originals(), []
    for path in originals:
        page, writer = page_of(path)(200), bench.rng.choice(bench.files("handwriting/*"))
        for box in bench.rng.choice(dark_words(path, page), 2):
            pens.underline(page, box, bench.rng)
        places = ((x, y, x + 0.15, y + 0.025) for x, y in bench.rng.uniform(0.05, (0.8, 0.92), (500, 2)))
        for _, box in zip(range(3), (box for box in places if within(page, box).min() > 200), strict=False):
            pens.write(page, box, writer, bench.rng)
        pictures.append(bench.scan(path.stem, lambda _, page=page: page))
    outcomes = bench.found(bench.store(originals), pictures, first_pages(originals))
    for original, picture, outcome in zip(originals, pictures, outcomes, strict=True):
        outcome.marks["diff cleared"] = cleared(bench.run("diff", original, picture)[0])
        yield outcome


def books(bench: Bench) -> Outcomes:
    """An open book. Its right page has wider margins than the stored picture of it, and its left is not stored."""
    files, others = bench.files("versions/*-[12].new.pdf"), bench.files("editions/*.pdf")
    pages = [
        (path, n) for path in files for n, page in enumerate(pdfium.PdfDocument(path), 1) if len(words_of(page)) > 150
    ]
    stored, pictures = [bench.save(f"{path.stem}-{n}.jpg", page_of(path, n)(70)) for path, n in pages], []
    for number, page in enumerate(pages * 3):
        right = np.pad(page_of(*page)(210), ((220, 220), (170, 170), (0, 0)), constant_values=255)
        left = cv2.resize(page_of(others[number % len(others)])(250), right.shape[1::-1])
        spread, spine = np.hstack([left, right]), right.shape[1]
        for y in range(60, len(spread) - 60, 130):
            cv2.rectangle(spread, (spine - 70, y), (spine + 50, y + 65), (25, 25, 25), -1)
        pictures.append(bench.save(f"{number}.jpg", ACROSS_THE_DESK(lambda _, spread=spread: spread, WHOLE, bench.rng)))
    return bench.found(bench.store(stored), pictures, first_pages(stored) * 3)


def said(pages: Sequence[dict], side: str) -> Counter[str]:
    text = " ".join(each.get(side) or "" for page in pages for each in differences(page, "changed"))
    return Counter(WORD.findall(unicodedata.normalize("NFKC", text)))


def versions(scanned: bool, bench: Bench) -> Outcomes:
    """Real revisions of legal terms, whose lines wrap anew after each edit. The text layers give the truth."""
    for old in bench.files("versions/*.old.pdf"):
        new = old.with_name(old.name.replace(".old", ".new"))
        before, after = (
            [(w, n, box) for n, page in enumerate(pdfium.PdfDocument(p), 1) for w, box in words_of(page)]
            for p in (old, new)
        )
        was, now = ([unicodedata.normalize("NFKC", word) for word, _, _ in side] for side in (before, after))
        if scanned:
            first, *rest = (
                captures.scan(page_of(new, n + 1), WHOLE, bench.rng) for n in range(len(pdfium.PdfDocument(new)))
            )
            first.save(new := bench.work / new.name, save_all=True, append_images=rest, resolution=200, quality=85)
        pages = bench.run("diff", old, new)
        for side, words in (("was", Counter(was) - Counter(now)), ("now", Counter(now) - Counter(was))):
            named = words & said(pages, side)
            for word, count in words.items():
                yield from (
                    bench.outcome(f"{old.name} {side} {word} {at}", old.name, {"named": at < named[word]})
                    for at in range(count)
                )
        answers = {page["page"]: page for page in pages}
        for start, _, size in difflib.SequenceMatcher(None, was, now, autojunk=False).get_matching_blocks():
            for at, (_, number, box) in enumerate(before[start : start + size], start):
                lost = answers[number]["verdict"] in ("different", "missing")
                noise = lost or any(covers(each["box"], box, 0) for each in differences(answers[number], "changed"))
                yield bench.outcome(f"{old.name} kept {at}", old.name, {"noise": noise})


def entries(bench: Bench) -> Outcomes:
    """Real tax forms, with about a third of their fields filled in real handwriting or ticked."""
    forms, pictures, truths = bench.files("editions/*.pdf")[1::2], [], []
    for path in forms:
        page, writer = page_of(path)(200), bench.rng.choice(bench.files("handwriting/*"))
        with pikepdf.open(path) as pdf:
            rects = [
                [*map(float, each.Rect)]
                for each in pdf.pages[0].get("/Annots", [])
                if each.get("/Subtype") == "/Widget"
            ]
        truths.append([])
        for rect in rects:
            box, before = in_fractions(pdfium.PdfDocument(path)[0], *rect), page.copy()
            inside = within(page, box)[4:-4, 4:-4]
            is_box, has_hint = rect[2] - rect[0] < 14, (inside < 200).sum() > 0.04 * inside.size
            if filled := bench.rng.random() < 1 / 3 and (is_box or not has_hint):
                pens.tick(page, box, bench.rng) if is_box else pens.write(page, box, writer, bench.rng)
            if not filled or (cv2.absdiff(page, before).max(axis=2) > 80).sum() > 30:
                truths[-1].append((box, filled))
        pictures.append(bench.scan(path.stem, lambda _, page=page: page))
    store = bench.store(forms)
    yield from bench.found(store, pictures, first_pages(forms))
    for path, row, truth in zip(forms, bench.run("extract", *pictures, *store), truths, strict=True):
        for at, (box, filled) in enumerate(truth):
            right = any(covers(box, each["box"], 0) and each["filled"] == filled for each in row["entries"])
            yield bench.outcome(f"{path.name} {at}", path.name, {"right": right}, box)


def reexports(bench: Bench) -> Outcomes:
    """First pages as two other renderers draw them, at the 150 dpi of a mailed copy."""
    originals, copies = bench.originals(), {}
    for number, path in enumerate(originals):
        copy = bench.work / f"{path.stem}.jpg"
        ghostscript = [
            "gs",
            "-q",
            "-sDEVICE=jpeg",
            "-r150",
            "-dLastPage=1",
            "-dUseCropBox",
            "-dTextAlphaBits=4",
            "-o",
            copy,
            path,
        ]
        poppler = ["pdftoppm", "-jpeg", "-r", "150", "-singlefile", "-cropbox", path, copy.with_suffix("")]
        subprocess.run(poppler if number % 2 else ghostscript, check=True, capture_output=True)
        copies[path.name] = copy
    groups = [
        {tuple(place(page)) for page in group["pages"]}
        for group in bench.run("duplicates", *bench.store([*originals, *copies.values()]))
    ]
    for name, copy in copies.items():
        yield bench.outcome(copy.name, name, {"joined": {(name, 1), (copy.name, 1)} in groups})
