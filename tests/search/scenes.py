"""Pages of many kinds, pictures of them and stores of them, all made from seeds."""

import random
import re
from contextlib import closing

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from esdocimg.features.page import describe
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.reading import read_page
from esdocimg.stores import open_store
from esdocimg.stores.protocol import FileRecord

SYLLABLES = re.findall(
    r"\w+", "an bel cor di en fro gu hil is jo ka lum mer no pry qua ros st ti ul ve wha y ze the ing ph"
)


def sentence(chance, words):
    return " ".join("".join(chance.choices(SYLLABLES, k=chance.randint(1, 4))) for _ in range(words))


def write(image, xy, text, size, fill="black"):
    ImageDraw.Draw(image).text(xy, text, fill, ImageFont.load_default(size))


def prose(seed, size=21, shape=(1100, 1450), ink="black", paper="white", lines=99):
    chance, sheet = random.Random(seed), Image.new("RGB", shape, paper)
    words = max(int(shape[0] * 0.8 / size / 3.3), 1)
    for top in range(shape[1] // 14, shape[1] * 13 // 14 - size, int(size * 1.45))[:lines]:
        if chance.random() > 0.12 or size > 60:
            write(
                sheet, (shape[0] // 12, top), sentence(chance, chance.randint((words + 1) * 2 // 3, words)), size, ink
            )
    return np.asarray(sheet)


def columns(seed):
    """Square characters of a few strokes each, written downwards, as Japanese is."""
    letters, rng = [], np.random.default_rng(0)
    for _ in range(300):
        letter = np.full((96, 96), 255, np.uint8)
        for _ in range(rng.integers(2, 9)):
            start = rng.integers(10, 86, 2)
            step = np.array([(1, 0), (0, 1), (1, 0), (0, 1), (-0.6, 0.8), (0.7, 0.7)])[rng.integers(6)]
            ends = (start + np.outer([-1, 1], step) * rng.integers(12, 45)).clip(8, 88).astype(int)
            cv2.line(letter, *ends.tolist(), 0, 6)
        letters.append(cv2.resize(letter, (24, 24), interpolation=cv2.INTER_AREA))
    sheet, rng = np.full((1450, 1100), 255, np.uint8), np.random.default_rng(seed)
    for left in range(980, 90, -40):
        for top in range(110, 1320 if rng.random() < 0.7 else rng.integers(300, 1300), 25):
            sheet[top : top + 24, left : left + 24] = letters[rng.integers(300)]
    return np.dstack([sheet] * 3)


def slide(seed, bullets=5):
    chance, sheet = random.Random(seed), Image.new("RGB", (1600, 900), "#14284b")
    write(sheet, (90, 60), sentence(chance, 4).title(), 70, "#ffd166")
    for row in range(bullets):
        write(sheet, (130, 230 + 115 * row), "- " + sentence(chance, 8), 42, "white")
    return np.asarray(sheet)


def agenda(current=None):
    """A slide that greys out all its lines but the current one."""
    chance, sheet = random.Random(1), Image.new("RGB", (1600, 1200), "white")
    write(sheet, (90, 60), "Agenda", 70)
    for row in range(8):
        write(sheet, (130, 230 + 110 * row), sentence(chance, 6), 42, "black" if current in (row, None) else "grey")
    return np.asarray(sheet)


def contents(seed):
    """Headings, leader dots and page numbers, whose spots pair up with their neighbours'."""
    chance, sheet = random.Random(seed), Image.new("RGB", (1100, 1450), "white")
    for row, top in enumerate(range(100, 1350, 25)):
        heading = f"{1 + row // 9}.{row % 9}  {sentence(chance, chance.randint(2, 5))}"
        write(sheet, (90, top), heading, 17)
        for left in range(950, 100 + int(ImageFont.load_default(17).getlength(heading)), -12):
            write(sheet, (left, top), ".", 17)
        write(sheet, (980, top), str(110 + row // 2), 17)
    return np.asarray(sheet)


def invoice(number, total="1,284.50", filled=True):
    sheet, chance = Image.new("RGB", (1100, 1450), "white"), random.Random(1)
    write(sheet, (90, 90), "Example Supply: Invoice", 48)
    for row, label in enumerate(["Number", "Customer", "Total due"]):
        write(sheet, (90, 220 + 45 * row), label, 22)
        if filled:
            write(sheet, (330, 220 + 45 * row), [str(number), "Harbour Works Ltd", total][row], 22)
    ImageDraw.Draw(sheet).rectangle((90, 400, 1010, 760), outline="black", width=2)
    for row in range(7):
        write(sheet, (110, 420 + 45 * row), sentence(chance, 5), 21)
        write(sheet, (880, 420 + 45 * row), f"{chance.uniform(1, 900):.2f}", 21)
    for row in range(8):
        write(sheet, (90, 1020 + 30 * row), sentence(chance, 11), 20)
    return np.asarray(sheet)


def artwork(seed):
    """Overlapping discs on a wash of colour: no text, and no direction."""
    rng = np.random.default_rng(seed)
    sheet = cv2.resize(rng.integers(60, 220, (5, 7, 3), np.uint8), (1400, 1000), interpolation=cv2.INTER_CUBIC)
    for radius in np.sort(rng.pareto(1.6, 700) * 7 + 5)[::-1].clip(0, 90):
        centre = (rng.random(2) * (1400, 1000)).astype(int).tolist()
        cv2.circle(sheet, centre, int(radius), rng.integers(0, 256, 3).tolist(), -1, cv2.LINE_AA)
    return sheet


def desk(size, seed=0):
    """Wood, with other papers and odds and ends on it."""
    rng = np.random.default_rng(seed)
    wood = cv2.resize(rng.uniform(0.7, 1.1, (150, 6)), size, interpolation=cv2.INTER_CUBIC)
    scene = (wood[..., None] * (150, 110, 70)).clip(0, 255).astype(np.uint8)
    for _ in range(25):
        box = cv2.boxPoints((tuple(rng.random(2) * size), tuple(rng.uniform(10, 260, 2)), rng.uniform(0, 180)))
        cv2.fillConvexPoly(scene, box.astype(np.int32), rng.integers(0, 256, 3).tolist())
    other = np.array([(0.02, 0.62), (0.25, 0.5), (0.42, 0.9), (0.16, 1.05)])
    return laid(prose(seed + 900), other, scene)


def laid(page, corners, scene):
    """The page on a scene, with its corners at these fractions of it."""
    size = scene.shape[1::-1]
    target = np.float32(np.array(corners) * size)
    shrink = min(1.3 * np.sqrt(cv2.contourArea(target) / page[..., 0].size), 1)
    page = cv2.resize(page, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    source = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(page.shape[1::-1])
    matrix = cv2.getPerspectiveTransform(source, target)
    return cv2.warpPerspective(page, matrix, size, dst=scene.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def curved(page, depth=0.035):
    """A page that sinks into a book's gutter on its left."""
    y, x = np.indices(page.shape[:2], np.float32)
    sink = np.exp(-x / (0.22 * page.shape[1]))
    bent = cv2.remap(page, x - 70 * sink, y + depth * sink * (y - 0.2 * len(page)), cv2.INTER_LINEAR, borderMode=1)
    return (bent * (1 - 0.45 * sink**2)[..., None]).astype(np.uint8)


def _bent(page, across, down):
    y, x = np.indices(page.shape[:2], np.float32)
    seen = np.dstack([x + across(x, y), y + down(x, y)]).astype(np.float32)
    return cv2.remap(page, seen, None, cv2.INTER_LINEAR, borderValue=(255,) * 3), seen


def wavy(page):
    """The page on wavy paper, and the place on the page that each pixel shows."""
    return _bent(page, lambda x, y: 9 * np.sin(y / 130), lambda x, y: 7 * np.cos(x / 110))


def folded(page):
    """The same for a letter that was folded in three and in half: kinks, with a dark crease and a shaded side."""
    height, width = page.shape[:2]

    def thirds(y):
        return np.abs(y - height / 3) - np.abs(y - 2 * height / 3)

    picture, seen = _bent(
        page,
        lambda x, y: 0.05 * thirds(y) * (x / width - 0.3),
        lambda x, y: 0.05 * np.abs(x - width / 2) + 0.03 * thirds(y) - 10,
    )
    x, y = seen[..., 0] - width / 2, seen[..., 1] - height / 3
    light = (1 - 0.15 * (x > 0)) * (1 - 0.2 * (y < 0)) * (1 - 0.3 * np.exp(-(x**2) / 3) - 0.3 * np.exp(-(y**2) / 3))
    return (picture.T * light.T).T.astype(np.uint8), seen


def signed(page):
    """With a stamp, a signature and a pen line across the print."""
    page = page.copy()
    stamp = np.full_like(page, 255)
    cv2.putText(stamp, "RECEIVED", (560, 300), cv2.FONT_HERSHEY_SIMPLEX, 1.8, (200, 40, 40), 4)
    cv2.rectangle(stamp, (540, 235), (880, 325), (200, 40, 40), 4)
    stamp = cv2.warpAffine(stamp, cv2.getRotationMatrix2D((700, 280), 14, 1), (1100, 1450), borderValue=(255,) * 3)
    t = np.linspace(0, 40, 600)
    loops = np.column_stack([600 + 8 * t + 22 * np.sin(1.9 * t), 880 + 30 * np.cos(1.3 * t) * np.sin(t / 5 + 1)])
    cv2.polylines(page, [loops.astype(np.int32)], False, (20, 30, 140), 2, cv2.LINE_AA)
    cv2.line(page, (80, 1090), (600, 1030), (20, 30, 140), 2, cv2.LINE_AA)
    return np.minimum(page, stamp)


def shot(scene, blur=0.8, seed=0):
    """Through a lens: uneven light, a lifted black, blur and noise."""
    rng = np.random.default_rng(seed)
    light = cv2.resize(rng.uniform(0.6, 0.85, (3, 3)).astype(np.float32), scene.shape[1::-1])
    seen = cv2.GaussianBlur(scene, (0, 0), blur) * light[..., None] + 25
    return (seen + 3 * rng.standard_normal(light.shape, np.float32)[..., None]).clip(0, 255).astype(np.uint8)


TILTED = [(0.1, 0.06), (0.93, 0.11), (0.95, 0.95), (0.03, 0.88)]


def photo(page, side=1600, corners=TILTED):
    size = (np.array(page.shape[1::-1]) * side / max(page.shape)).astype(int)
    return shot(laid(page, corners, np.full((size[1], size[0], 3), 70, np.uint8)))


def scan(page, degrees=1.5):
    height, width = page.shape[:2]
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 0.96)
    return shot(cv2.warpAffine(page, motion * 1.3, (int(width * 1.3), int(height * 1.3)), borderValue=(255,) * 3))


def small(picture, side):
    factor = side / max(picture.shape)
    return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def stored(folder, pages):
    store = open_store(folder, create=True)
    with store.writer() as writer:
        for name, page in pages.items():
            file = FileRecord("test", f"/{name}", "stamp", name, 1, tags=(name.split()[0],))
            writer.put(file, [describe(read_page(np.ascontiguousarray(page), 1, PAGE_PIXELS))])
    return closing(store)
