import os
import shutil
from types import SimpleNamespace

from esdocimg.ingest import stamps
from esdocimg.ingest.walking import stored_paths, walk


def kinds(folder, *names, follow_links=False):
    entries = list(walk(stored_paths(folder / name for name in names or [""]), follow_links))
    assert len({entry.path for entry in entries}) == len(entries)
    return {os.path.relpath(entry.path, folder): entry.kind for entry in entries if entry.kind != "folder"}


def test_links_are_followed_only_on_request_and_never_in_circles(archive, tmp_path):
    archive.write("real/a", b"")
    archive.write("../outside/b", b"")
    for name, target in {"alias": "real", "real/loop": "..", "up": "..", "out": "../outside", "self": "self"}.items():
        (archive.folder / name).symlink_to(target)
    common = {"real/a": "file", "alias": "link", "real/loop": "link", "up": "link", "self": "dangling"}
    assert kinds(archive.folder) == {**common, "out": "link"}
    assert kinds(archive.folder, follow_links=True) == {**common, "out/b": "file"}
    assert kinds(archive.folder, "", "out") == {**common, "out/b": "file"}


def test_what_is_left_out(archive, tmp_path):
    archive.write(".git/a", b"")
    archive.write("@eaDir/b", b"")
    os.mkfifo(archive.folder / "pipe.pdf")
    assert kinds(tmp_path) == {
        **dict.fromkeys(["docs/.git", "docs/@eaDir", "store"], "hidden"),
        "docs/pipe.pdf": "special",
    }
    assert kinds(archive.folder, ".git", ".git/a", ".git") == {".git/a": "file"}


def test_odd_names_and_a_path_past_the_systems_limit(archive, monkeypatch):
    archive.plant({"plain": 1})
    names = ["a [1] *.pdf", "請求書.PDF", "new\nline\x1b[31m", os.fsdecode(b"caf\xe9.pdf"), "-x", "n" * 255]
    for name in names:
        shutil.copy(archive.folder / "plain", archive.folder / name)
    monkeypatch.chdir(archive.folder)
    for _ in range(20):
        os.mkdir("d" * 250)  # noqa: PTH102
        os.chdir("d" * 250)
    shutil.copy(archive.folder / "plain", "deep")
    os.chdir(archive.folder)  # Python 3.13.0 cannot import NumPy from down there.
    names.append(("d" * 250 + "/") * 20 + "deep")
    assert archive.index() == {"plain": "unchanged", **dict.fromkeys(names, "added")}
    assert archive.index() == dict.fromkeys(["plain", *names], "unchanged")


def test_on_windows_an_open_file_has_the_stamp_of_its_path(monkeypatch):
    monkeypatch.setattr(stamps, "sys", SimpleNamespace(platform="win32"))
    by_path = SimpleNamespace(st_size=1, st_mtime_ns=2, st_ctime_ns=3, st_birthtime_ns=3)
    by_handle = SimpleNamespace(**vars(by_path) | {"st_ctime_ns": 4})
    assert stamps.stamp_of(by_path) == stamps.stamp_of(by_handle) == "1:2:3"
