"""Beside esdocimg's verdicts: read a photograph with Tesseract, and compare its numbers with the stored page's.

python -m benchmarks.trials REAL WORK bent altered-photos
python -m benchmarks.peers.verdicts REAL WORK

Both get the same photographs and the same changed digits. The comparison is told the right page, has that page's own
text, and looks only at numbers. By the strict rule, a number that was not read is a change. By the lenient one, it is
only if a number that differs from it in one digit was read, and is not on the page.
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2 as pdfium

from benchmarks import scoring
from benchmarks.peers import ocr
from benchmarks.scoring import Marks, Outcome
from benchmarks.shelves import Query, spread

COLUMNS = ("match", "accused", "located", "cleared")


def numbers(text: str) -> set[str]:
    """Without their commas and points, which OCR confuses."""
    return {re.sub(r"\D", "", number) for number in re.findall(r"\d[\d.,]*\d", text)}


def unread(stored: set[str], read: set[str]) -> set[str]:
    return stored - read


def misread(stored: set[str], read: set[str]) -> set[str]:
    def close(one: str, other: str) -> bool:
        return len(one) == len(other) and sum(a != b for a, b in zip(one, other, strict=True)) == 1

    return {number for number in stored - read if any(close(number, other) for other in read - stored)}


def texts(path: Path, change: list[float]) -> tuple[str, str]:
    """The first page's text, as it is and with another digit in that box."""
    page = pdfium.PdfDocument(path)[0]
    letters, (left, bottom, right, top) = page.get_textpage(), page.get_cropbox()
    x, y = (change[0] + change[2]) / 2, (change[1] + change[3]) / 2
    at = letters.get_index(left + x * (right - left), top - y * (top - bottom), 1, 1)
    text = "".join(letters.get_text_range(index, 1)[:1] or " " for index in range(letters.count_chars()))
    return text, f"{text[:at]}{(int(text[at]) + 5) % 10}{text[at + 1 :]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--count", type=int, default=50, help="photographs, spread evenly over all")
    options = parser.parse_args()
    bent, altered = (
        {each.query: each for each in scoring.load(options.work / f"{trial}.outcomes.jsonl")}
        for trial in ("bent", "altered-photos")
    )
    truths, outcomes = scoring.json_lines(options.real / "invoices/truth.jsonl"), []
    for truth in spread(truths, options.count):
        name, answers = f"invoices/queries/{truth['query']}", truth["answers"]
        with TemporaryDirectory() as folder:
            read = numbers(ocr.text_of(Query("real", options.real / name, answers), Path(folder)))
        change = altered[name].answer["change"]
        true, forged = map(numbers, texts(options.real / "invoices/library" / answers[0][0], change))
        outcomes.append(Outcome("esdocimg", name, bent[name].marks | altered[name].marks))
        for title, rule in (("Tesseract, strict", unread), ("Tesseract, lenient", misread)):
            accused, found = rule(true, read), rule(forged, read)
            marks: Marks = {"match": not accused, "accused": bool(accused), "cleared": not found}
            outcomes.append(Outcome(title, name, marks | {"located": bool(found - true)}))
    print(scoring.sets_table("", scoring.by_set(outcomes), COLUMNS))


if __name__ == "__main__":
    main()
