"""Write reports and drawings. They show pages, so they are as private as the store, and they harm no other file."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from esdocimg.errors import UsageError
from esdocimg.text import plain

if TYPE_CHECKING:
    from PIL import Image

MARK = "Made by esdocimg"
"""Stands in the first MARK_BYTES of every file that a later run may replace."""
MARK_BYTES = 1024

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
NAME_BYTES = 180


_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]] = (), mark: str = MARK) -> None:
    """Refuse a path that holds an input, or anything but an earlier output, which is known by its `mark`."""
    with _writing(path):
        if not path.parent.is_dir():
            raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
        if not path.exists():
            return
        if any(Path(given).exists() and path.samefile(given) for given in inputs):
            raise UsageError(f"{path} is an input, and will not be overwritten. Choose another name.")
        if not (path.is_file() and _is_ours(path, mark)):
            raise UsageError(f"{path} is already there and was not made by esdocimg. Choose another name.")


@contextmanager
def open_output(path: Path, mark: str = MARK) -> Iterator[BinaryIO]:
    """A new file that only its owner can read. It takes the name once it is whole, so a failure leaves the old one."""
    check_output(path, mark=mark)
    with _writing(path):
        target = path.resolve()
        descriptor, draft = tempfile.mkstemp(prefix=".esdocimg-", dir=target.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)


def save_anew(content: bytes, folder: Path, name: str) -> Path:
    """Write a file that only its owner can read. If the name is taken, it gets a number."""
    path = _free(folder, Path(name).stem, Path(name).suffix)
    with _writing(path), open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
        try:
            file.write(content)
            file.flush()
        except BaseException:
            path.unlink()
            raise
    return path


def file_stem(text: str) -> str:
    """Any text as a file name that every file system takes, and that leads nowhere else."""
    stem = re.sub(r'[<>:"/\\|?*]', "_", plain(text))
    stem = stem.encode()[:NAME_BYTES].decode(errors="ignore").strip(". -")
    return f"_{stem}" if _RESERVED.fullmatch(stem) else stem or "document"


def folder_anew(parent: Path, name: str) -> Path:
    """Make a folder that only its owner can read. If the name is taken, it gets a number."""
    make_folder(parent)
    with _writing(path := _free(parent, name)):
        path.mkdir(0o700)
    return path


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A hidden folder whose contents move into this one if all goes well, so that a failure leaves nothing behind."""
    make_folder(folder)
    with _writing(folder), tempfile.TemporaryDirectory(prefix=".esdocimg-", dir=folder) as draft:
        yield Path(draft)
        for each in sorted(Path(draft).iterdir()):
            each.rename(_free(folder, each.name))


def _free(folder: Path, stem: str, suffix: str = "") -> Path:
    paths = (folder / (f"{stem} ({number}){suffix}" if number > 1 else stem + suffix) for number in count(1))
    return next(each for each in paths if not os.path.lexists(each))


def make_folder(folder: Path) -> None:
    with _writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)


def check_drawing(path: Path, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"Cannot draw into {path}: end the name with .png or .jpg.")
    check_output(path, inputs)


def save_drawing(drawing: Image.Image, path: Path) -> None:
    from PIL import PngImagePlugin

    check_drawing(path)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Comment", MARK)
    with open_output(path) as file:
        drawing.save(file, FORMATS[path.suffix.lower()], pnginfo=notes, comment=MARK, quality=90)


def _is_ours(path: Path, mark: str) -> bool:
    with path.open("rb") as file:
        head = file.read(MARK_BYTES)
    return not head or mark.encode() in head


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror or error}.") from error
