"""A small library with pictures of it, and the command line run in this process."""

import json
import os
from dataclasses import dataclass

import pytest
from PIL import Image

from esdocimg import Library, samples
from esdocimg.cli import main

FOR_THE_TESTS = ("ESDOCIMG_TEST_", "ESDOCIMG_REQUEST_LOG")


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("ESDOCIMG_") and not name.startswith(FOR_THE_TESTS):
            monkeypatch.delenv(name)
    monkeypatch.setattr("esdocimg.stores.default_folder", lambda: tmp_path / "default-store")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Read only. `photo.jpg` shows page 2 of `reports/harbour.pdf`, and `close-up.jpg` part of `notes/orchard.png`."""
    folder = tmp_path_factory.mktemp("files")
    (folder / "reports").mkdir()
    (folder / "notes").mkdir()
    pages = [samples.page(seed) for seed in range(4)]
    samples.write_pdf(folder / "reports/harbour.pdf", pages[:2])
    pages[2].save(folder / "notes/orchard.png", compress_level=1)
    samples.photograph(pages[1]).save(folder / "photo.jpg")
    samples.close_up(pages[2]).save(folder / "close-up.jpg")
    pages[3].save(folder / "absent.jpg")
    Image.new("L", (400, 300), 255).save(folder / "blank.png")
    return folder


@pytest.fixture(scope="session")
def indexed(files, tmp_path_factory):
    """Read only: an embedded store of the three pages, with each folder's name as its tag."""
    folder = tmp_path_factory.mktemp("indexed")
    with Library(folder, index="esdocimg") as library:
        for name in ("reports", "notes"):
            assert not library.index(files / name, tags=name, source="tests", workers=1).failures
    return folder


@pytest.fixture
def search(run, indexed):
    return lambda *arguments: run("search", *arguments, "--store", indexed)
