"""Trials of finding a page, and of noticing that a digit has changed."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from benchmarks.scoring import Marks, place
from benchmarks.trials.bench import (
    Bench,
    Outcomes,
    boxed,
    caught,
    page_of,
    text_of,
)
from benchmarks.yardstick import PATCH, WHOLE
from simulation import alterations, captures


def labelled(folder: str, bench: Bench) -> Outcomes:
    return bench.found(bench.store([bench.data / folder / "library"]), *bench.truth(folder))


def altered_photos(totals: bool, bench: Bench) -> Outcomes:
    """The stored invoice is changed, not its photograph, so that every picture stays real."""
    pictures, answers = bench.truth("invoices")
    names, library = [right[0][0] for right in answers], bench.data / "invoices/library"
    for third in range(3):
        edited = {name: alterations.with_other_digit(library / name, 1, bench.rng, totals) for name in sorted({*names})}
        stored = [bench.save(f"{third}-{name}.png", page.render(300)) for name, page in edited.items()]
        hits = bench.first_hits(bench.store(stored, f"store-{third}"), pictures[third::3])
        for picture, name, hit in zip(pictures[third::3], names[third::3], hits, strict=True):
            box, was, now = edited[name].box, edited[name].after, edited[name].before
            read = any(was in (each.get("was") or "") and now in (each.get("now") or "") for each in boxed(hit, box))
            yield bench.outcome(bench.label(picture), name, caught(hit, box) | {"read": read}, hit | {"change": box})


def altered_scans(bench: Bench) -> Outcomes:
    originals, pictures, changes = bench.originals() * 2, [], []
    for number, original in enumerate(originals):
        edited = alterations.with_other_digit(original, 1, bench.rng)
        pictures.append(bench.scan(str(number), edited.render))
        changes.append(edited.box)
    hits = bench.first_hits(bench.store(bench.originals()), pictures)
    for number, (original, picture, hit, box) in enumerate(zip(originals, pictures, hits, changes, strict=True)):
        marks = caught(hit, box)
        if number % 2 == 0:
            marks |= caught(bench.run("diff", original, picture)[0], box, "diff ")
        yield bench.outcome(picture.name, original.name, marks, hit | {"change": box})


def scans(bench: Bench) -> Outcomes:
    originals = bench.originals()
    pictures = [bench.scan(path.stem, page_of(path)) for path in originals]
    outcomes = bench.found(bench.store(originals), pictures, [[[path.name, 1]] for path in originals])
    for original, picture, outcome in zip(originals, pictures, outcomes, strict=True):
        verdict = bench.run("diff", original, picture)[0]["verdict"]
        outcome.marks.update({"diff same": verdict == "same", "diff accused": verdict == "changed"})
        yield outcome


def exports(bench: Bench) -> Outcomes:
    originals = bench.originals()
    copies = [bench.save(f"{path.stem}.jpg", page_of(path)(200)) for path in originals]
    store = bench.store(originals + copies)
    groups = [set(map(place, group["pages"])) for group in bench.run("duplicates", *store)]
    for original, copy, result in zip(originals, copies, bench.run("search", *copies, *store), strict=True):
        pair = {(original.name, 1), (copy.name, 1)}
        matches = [place(hit) for hit in result["hits"] if hit["verdict"] == "match"]
        marks: Marks = {"joined": pair in groups, "both match": pair == set(matches)}
        yield bench.outcome(copy.name, original.name, marks, matches)


def series(pattern: str, bench: Bench) -> Outcomes:
    """Every other real sheet is stored, and asked for by a close-up; the rest are absent."""
    stored, absent, pictures = bench.files(pattern)[::2], bench.files(pattern)[1::2], []
    for path in stored:
        page = Image.open(path).convert("RGB")
        page.thumbnail((2750, 2750))
        ink = np.argwhere(np.asarray(page.convert("L").reduce(8)) < 200) * 8 / page.size[::-1]
        (top, left), (bottom, right) = np.percentile(ink, (3, 97), axis=0)
        close_up = PATCH(lambda _, page=page: np.asarray(page), (left, top, right, bottom), bench.rng)
        pictures.append(bench.save(f"{path.stem}.jpg", close_up))
    answers = [[[path.name, 1]] for path in stored] + [[] for _ in absent]
    return bench.found(bench.store(stored), pictures + absent, answers)


def editions(bench: Bench) -> Outcomes:
    """A form of one year is stored, and scans of the next year's are asked for."""
    forms = bench.files("editions/*.pdf")
    pages = [(path, number) for path in forms[1::2] for number in range(1, len(pdfium.PdfDocument(path)) + 1)]
    pictures = [bench.scan(f"{path.stem}-{number}", page_of(path, number)) for path, number in pages]
    for page, picture, hit in zip(pages, pictures, bench.first_hits(bench.store(forms[::2]), pictures), strict=True):
        if not hit["path"] or text_of(Path(hit["path"]), hit["page"]) != text_of(*page):
            yield bench.outcome(picture.name, page[0].name, {"false": hit["verdict"] == "match"}, hit)


def lines(bench: Bench) -> Outcomes:
    """Tight screenshots of a single line."""
    files = bench.files("standard/*_2.1.pdf") + bench.files("editions/*.pdf")[1::2]
    texts = {(path, n): text_of(path, n) for path in files for n in range(1, len(pdfium.PdfDocument(path)) + 1)}
    pages, pictures, answers = [page for page, text in texts.items() if text], [], []
    while len(pictures) < 50:
        path, number = pages[bench.rng.integers(len(pages))]
        page = pdfium.PdfDocument(path)[number - 1]
        letters, (width, height) = page.get_textpage(), page.get_size()
        left, bottom, right, top = letters.get_rect(int(bench.rng.integers(letters.count_rects())))
        text = "".join(letters.get_text_bounded(left, bottom, right, top).split())
        right_pages = [[each.name, n] for (each, n), whole in texts.items() if text in whole]
        if right - left > 25 * (top - bottom) > 100 and sum(map(str.isalpha, text)) >= 25 and right_pages:
            crop = (left - 2, bottom - 2, width - right - 2, height - top - 2)
            pictures.append(
                bench.save(f"{len(pictures)}.png", page.render(scale=bench.rng.uniform(1.5, 2.5), crop=crop).to_pil())
            )
            answers.append(right_pages)
    return bench.found(bench.store(files), pictures, answers)


def stack(bench: Bench) -> Outcomes:
    """Six documents come back in one scan. The library also holds their earlier editions."""
    forms = [path for path in bench.files("editions/*.pdf")[1::2] if len(pdfium.PdfDocument(path)) == 2][:4]
    forms += bench.files("standard/*_2.1.pdf")[:2]
    fates = ["complete", "changed", "incomplete", "complete", "complete", "incomplete"]
    sheets, wanted = [], set()
    for index, (path, fate) in enumerate(zip(forms, fates, strict=True)):
        numbers = list(range(1, len(pdfium.PdfDocument(path)) + (fate != "incomplete")))
        for number in numbers[::-1] if index % 3 == 0 else numbers:
            edited = fate == "changed" and number == 1
            sheets.append(
                captures.scan(
                    alterations.with_other_digit(path, 1, bench.rng).render if edited else page_of(path, number),
                    WHOLE,
                    bench.rng,
                )
            )
            if text_of(path, number):
                wanted.add((path.name, number, len(sheets)))
        between = Image.open(bench.files("receipts/*")[index]) if index % 2 else Image.new("L", (1700, 2200), 245)
        sheets.append(between.convert("RGB"))
    sheets[0].save(bench.work / "stack.pdf", save_all=True, append_images=sheets[1:], resolution=200, quality=85)
    store = bench.store(bench.files("editions/*.pdf") + bench.files("standard/*.pdf"))
    documents = {
        Path(row["path"]).name: row for row in bench.run("sort", bench.work / "stack.pdf", *store) if row["path"]
    }
    placed = {(name, page["page"], page["stack_page"]) for name, row in documents.items() for page in row["pages"]}
    for name, number, at in sorted(wanted):
        yield bench.outcome(f"{name} page {number}", name, {"placed": (name, number, at) in placed})
    for path, fate in zip(forms, fates, strict=True):
        status = documents.pop(path.name, {}).get("status")
        yield bench.outcome(path.name, path.name, {"right status": status == fate}, status)
    yield bench.outcome("other documents", "", {"invented": len(documents)}, sorted(documents))
