"""Random changes, kills and overlapping runs, with the store held against a plain model after each.

ESDOCIMG_TEST_SEEDS=50 tries that many histories in place of one.
"""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import pytest

from esdocimg.errors import StoreError
from esdocimg.ingest import add_documents, copy_store, index_paths, remove_files, updating
from esdocimg.stores import open_store
from esdocimg.stores.protocol import Ask, Scope
from tests.ingest.quick import InlinePool, content, pages_of

ROUNDS = 3


@dataclass(frozen=True)
class File:
    content: bytes
    tags: frozenset = field(default_factory=frozenset)


class World:
    """`files` are on the disk, `absent` on the share while it is away, and `held` those of them that are stored."""

    def __init__(self, seed, scratch, store, location, index, mounted):
        self.chance, self.numbers, self.scratch = random.Random(seed), count(), scratch
        self.store, self.location, self.index_name, self.mounted = store, location, index, mounted
        self.root, self.share = scratch / "home", scratch / "home/share"
        self.files, self.absent, self.held, self.deleted, self.documents = {}, {}, {}, {}, {}
        self.travelled = set()
        """Contents that have left a path. A copy of one would rightly be taken for its return."""
        self.folders = [self.root / "a", self.root / "b", self.share]
        for folder in self.folders:
            folder.mkdir(parents=True)
        mounted.add(self.share)
        self.write(self.root / "most of the pages", File(content("ballast", 12)))
        for folder in self.folders * 2:
            self.write(folder / self.name(), self.fresh())
        self.index()

    def name(self):
        return str(next(self.numbers))

    def fresh(self):
        return File(content(self.name(), self.chance.randint(1, 3)))

    def some_folder(self):
        return self.chance.choice([folder for folder in self.folders if folder != self.share or self.mounted])

    def some_file(self):
        if not (paths := sorted(path for path in self.files if path.parent != self.root)):
            self.write(path := self.some_folder() / self.name(), self.fresh())
            self.index()
            return path
        return self.chance.choice(paths)

    def write(self, path, file):
        path.write_bytes(file.content)
        self.files[path] = file

    def index(self, folder=None, store=None, **options):
        outcomes = index_paths(store or self.store, folder or self.root, source="here", **options)
        assert {each.path for each in outcomes if each.status == "failed"} <= {str(self.share)}

    def retag(self, folder, add=(), take=()):
        for path, file in self.files.items():
            if folder in path.parents:
                self.files[path] = replace(file, tags=file.tags - set(take) | set(add))

    def do_add(self):
        self.write(self.some_folder() / self.name(), self.fresh())

    def do_edit(self):
        path = self.some_file()
        self.write(path, replace(self.files[path], content=self.fresh().content))

    def do_duplicate(self):
        if (same := self.files[self.some_file()].content) not in self.travelled:
            self.write(self.some_folder() / self.name(), File(same))

    def do_move(self):
        path = self.some_file()
        self.travelled.add(self.files[path].content)
        self.files[path.rename(self.some_folder() / self.name())] = self.files.pop(path)

    def do_rename_a_folder(self):
        old, new = self.folders[0], self.root / f"folder {self.name()}"
        self.folders[0] = old.rename(new)
        for path in [path for path in self.files if path.parent == old]:
            self.travelled.add(self.files[path].content)
            self.files[new / path.name] = self.files.pop(path)
        self.index(new)
        self.compare()

    def do_delete(self):
        (path := self.some_file()).unlink()
        self.travelled.add(self.files[path].content)
        self.deleted[path] = self.files.pop(path)

    def do_undelete(self):
        for path, file in self.deleted.items():
            if path.parent in self.folders and (path.parent != self.share or self.mounted):
                self.write(path, self.deleted.pop(path))
                assert self.files[path] == file
                break

    def do_tag(self):
        folder, (add, take) = self.some_folder(), self.chance.sample("xyz", 2)
        self.index(folder, tags=add, untag=take)
        self.retag(folder, add, take)

    def do_unmount_or_mount(self):
        if self.mounted:
            self.mounted.clear()
            self.share.rename(self.scratch / "away")
            self.share.mkdir()
            self.absent = {path: self.files.pop(path) for path in list(self.files) if path.parent == self.share}
            self.travelled |= {file.content for file in self.absent.values()}
            self.index(prune=(prune := self.chance.random() < 0.5))
            self.held = {} if prune else self.absent
        else:
            (self.scratch / "away").replace(self.share)
            self.mounted.add(self.share)
            self.files, self.absent, self.held = self.files | self.absent, {}, {}

    def do_copy_there_and_later_back(self):
        """What the later copy brings back of deleted files goes again with the next run."""
        with closing(open_store(self.scratch / f"backup {self.name()}", create=True)) as backup:
            list(copy_store(self.store, backup))
            for change in (self.do_edit, self.do_tag, self.do_move, self.do_delete):
                change()
                self.index()
            list(copy_store(backup, self.store))

    def do_overlap(self):
        def run(tag):
            with closing(open_store(self.location, index=self.index_name)) as own:
                try:
                    self.index(folder, own, tags=tag)
                except StoreError as error:
                    assert not own.shared and "Another esdocimg" in str(error)
                    return None
            return tag

        self.do_edit()
        self.do_add()
        folder = self.some_folder()
        with ThreadPoolExecutor(3) as threads:
            tags = list(filter(None, threads.map(run, [f"tag {self.name()}" for _ in range(3)])))
        self.retag(folder, tags)
        if tags:  # With no further run to put it right.
            self.compare(folder)

    def do_kill(self):
        self.some_file()
        before = self.files | self.held
        self.do_move()
        for path in sorted(before.keys() & self.files.keys())[:1]:
            if path.parent != self.root:  # One that is both moved and edited cannot be known again.
                self.write(path, replace(self.files[path], content=self.fresh().content))
        self.do_add()
        command = [sys.executable, "-m", "tests.ingest.quick", self.location, self.index_name, self.root]
        command += [str(self.chance.randrange(8)), *self.mounted]
        assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode in (0, 9)
        with self.store.writer() if self.store.shared else nullcontext():  # It makes the server show the last write.
            stored = {Path(file.path): file for file in self.store.files("here")}
        assert before.keys() & self.files.keys() <= stored.keys()
        for path, file in stored.items():
            versions = [pages_of(each[path].content) for each in (before, self.files) if path in each]
            assert not file.complete or list(self.store.descriptions(file)) in versions

    def do_document(self):
        id, tag, file = self.chance.choice("pq"), self.chance.choice("xyz"), self.fresh()
        if id not in self.documents or self.chance.random() < 0.4:
            list(add_documents(self.store, [{"id": id, "file": file.content, "tags": tag}]))
            self.documents[id] = replace(file, tags=frozenset(tag))
        elif self.chance.random() < 0.5:
            list(add_documents(self.store, [{"id": id, "tags": tag}]))
            self.documents[id] = replace(self.documents[id], tags=self.documents[id].tags | {tag})
        else:
            list(remove_files(self.store, ids=id))
            del self.documents[id]

    def compare(self, folder=None):
        expected = {str(path): file for path, file in (self.files | self.held | self.documents).items()}
        expected = {path: file for path, file in expected.items() if folder in (None, Path(path).parent)}
        stored = {file.path: file for file in self.store.files(under=folder and str(folder))}
        assert {path: (set(file.tags), file.complete) for path, file in stored.items()} == {
            path: (file.tags, True) for path, file in expected.items()
        }
        pages = {path: pages_of(file.content) for path, file in expected.items()}
        assert {path: list(self.store.descriptions(file)) for path, file in stored.items()} == pages
        words = sorted({word for each in pages.values() for page in each for word in page.words[:2]})
        (hits,) = self.store.rank([Ask("words", words)], 999, Scope(under=folder and str(folder)))
        places = sorted((page.path, page.page) for page in self.store.fetch([hit.id for hit in hits]))
        assert places == sorted((path, at) for path, each in pages.items() for at in range(1, len(each) + 1))
        assert folder or self.store.totals().pages == len(places)


@pytest.mark.skipif(sys.platform == "win32", reason="its stamps do not show a quick rewrite")
@pytest.mark.parametrize("seed", range(int(os.environ.get("ESDOCIMG_TEST_SEEDS", 1))))
@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_the_store_follows_the_model(store, location, index_name, tmp_path, mounted, monkeypatch, seed):
    monkeypatch.setattr(updating, "Pool", InlinePool)
    world = World(seed, tmp_path, store, location, index_name, mounted)
    steps = [name for name in dir(World) if name.startswith("do_")] * ROUNDS
    world.chance.shuffle(steps)
    for step in steps:
        print(step)
        getattr(world, step)()
        world.index()
        world.compare()
