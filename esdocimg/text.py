"""Users' text, made safe to show and put in order."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

# Control characters, line separators, changes of writing direction, and bytes that were not UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_UTF8 = range(0xDC80, 0xDD00)


def plain(text: str) -> str:
    """The text with whatever a terminal or a browser would act on spelt out, as in `a\\x1bb`."""
    return _UNSAFE.sub(lambda found: _spelt(found[0]), text)


def ranges(numbers: Iterable[int]) -> str:
    """Page numbers as in `1-3, 7`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def natural(name: str) -> tuple[str, str, str]:
    """A key that sorts names as people do: `v9` before `V10`, and `offer.pdf` before `offer-final.pdf`."""
    folded = _ACCENTS.sub("", unicodedata.normalize("NFKD", name)).casefold()
    padded = re.sub("[0-9]+", lambda number: number[0].zfill(20), folded)
    return re.sub(r"\.\w+$", "", padded), padded, name


def _spelt(character: str) -> str:
    code = ord(character)
    return f"\\x{code & 0xFF:02x}" if code in _NOT_UTF8 else ascii(character)[1:-1]
