"""Read print with a text recogniser, PP-OCRv6, which knows Latin, Greek, Chinese and kana. Finding a page never does.

The model is a file in the `rapidocr` package. That package can download other models, and so is never imported.
"""

from __future__ import annotations

from functools import cache
from importlib.metadata import distribution
from itertools import groupby
from typing import Any, NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.runtime import session
from esdocimg.structure import Word, union, unspaced

MODEL = "rapidocr/models/PP-OCRv6_rec_small.onnx"
HEIGHT, WIDEST = 48, 3200
"""The size in pixels at which the model reads a line."""
SPACE = 0.03
"""The probability from which there is a space. The model tends to leave them out."""
SURE = 0.5
"""The probability that a word's least certain character needs for the word to count as read."""


class Character(NamedTuple):
    text: str
    start: int
    stop: int
    """The steps along the line at which it was read."""
    confidence: float


class Reading(NamedTuple):
    word: Word
    """Its box is in fractions of the line's image."""
    confidence: float
    """The probability of its least certain character."""


@cache
def _network() -> Any:
    return session(str(distribution("rapidocr").locate_file(MODEL)))


@cache
def classes() -> dict[str, int]:
    """The index of each class: CTC's blank, the characters that the model's file lists, and the space."""
    listed = _network().get_modelmeta().custom_metadata_map["character"].splitlines()
    return {letter: index for index, letter in enumerate(["", *listed, " "])}


@cache
def _letters() -> dict[int, str]:
    return {index: letter for letter, index in classes().items()}


def knows(text: str) -> bool:
    """Whether the recogniser has a class for every letter and digit of a text."""
    return all(each in classes() for each in text if each.isalnum())


def read_line(line: Grey) -> list[Reading]:
    """The words in the image of one level line of print. It may be light on dark."""
    probabilities = probabilities_of(line)
    return as_words(best_path(probabilities), len(probabilities))


def best_path(probabilities: Array) -> list[Character]:
    """CTC's best-path decoding: the likeliest class at each step, with repeats joined and blanks left out."""
    path = probabilities.argmax(axis=1)
    path[(path == 0) & (probabilities[:, -1] > SPACE)] = probabilities.shape[1] - 1
    runs = ((index, list(run)) for index, run in groupby(range(len(path)), path.__getitem__) if index)
    return [
        Character(_letters()[index], steps[0], steps[-1] + 1, float(probabilities[steps, index].max()))
        for index, steps in runs
    ]


def as_words(characters: list[Character], steps: int) -> list[Reading]:
    """Join the characters of a line of so many steps into words."""
    readings, open_ended = list[Reading](), False
    for letter, start, stop, confidence in characters:
        box = (start - 0.5) / steps, 0, (stop + 0.5) / steps, 1
        if letter.isspace():
            readings[-1:] = [Reading(word._replace(spaced=True), sure) for word, sure in readings[-1:]]
        elif open_ended and not unspaced(letter):
            word, sure = readings[-1]
            readings[-1] = Reading(Word(word.text + letter, union(word.box, box), False), min(sure, confidence))
        else:
            readings.append(Reading(Word(letter, box, False), confidence))
        open_ended = not (letter.isspace() or unspaced(letter))
    return readings


def probabilities_of(line: Grey) -> Array:
    """For each step of eight pixels along the line, the probability of each class."""
    width = int(np.clip(round(line.shape[1] * HEIGHT / len(line) / 8) * 8, 16, WIDEST))
    image = cv2.resize(
        line.astype(np.float32),
        (width, HEIGHT),
        interpolation=cv2.INTER_CUBIC if len(line) < HEIGHT else cv2.INTER_AREA,
    )
    dark, middle, light = np.percentile(image, (1, 50, 99))
    image = ((image - dark) / max(light - dark, 1) * 1.8 - 0.9).clip(-1, 1) * (
        1 if light - middle < middle - dark else -1
    )
    return _network().run(None, {"x": np.broadcast_to(image, (1, 3, *image.shape)).astype(np.float32)})[0][0]
