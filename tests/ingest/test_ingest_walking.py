import os
import shutil
from types import SimpleNamespace

from esdocimg.ingest import source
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
    common = {"real/a": "file", "alias": "skipped", "real/loop": "skipped", "up": "skipped", "self": "dangling"}
    assert kinds(archive.folder) == {**common, "out": "skipped"}
    assert kinds(archive.folder, follow_links=True) == {**common, "out/b": "file"}
    assert kinds(archive.folder, "", "out") == {**common, "out/b": "file"}


def test_what_is_left_out(archive, tmp_path):
    archive.write(".git/a", b"")
    archive.write("@eaDir/b", b"")
    os.mkfifo(archive.folder / "pipe.pdf")
    assert kinds(tmp_path) == dict.fromkeys(["docs/.git", "docs/@eaDir", "docs/pipe.pdf", "store"], "skipped")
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
    names.append(("d" * 250 + "/") * 20 + "deep")
    assert archive.index() == {"plain": "unchanged", **dict.fromkeys(names, "added")}
    assert archive.index() == dict.fromkeys(["plain", *names], "unchanged")


def test_the_default_source_tells_machines_apart_and_outlasts_a_container(tmp_path, monkeypatch):
    def named(machine_id):
        (tmp_path / "id").write_text(machine_id)
        return source.default_source()

    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(source, "MACHINE_ID", tmp_path / "id")
    monkeypatch.setattr(source, "CONTAINER_MARKS", [tmp_path / "mark"])
    assert named("1") == named("1") != named("2")
    (tmp_path / "mark").touch()
    assert named("1") == named("2")


def test_containers_on_two_hosts_have_two_sources(tmp_path, monkeypatch):
    def named(disk, kind):
        (tmp_path / "mounts").write_text(f"overlay / overlay rw 0 0\n/dev/sda1 /etc/hosts {kind} rw 0 0\n")
        monkeypatch.setattr("os.statvfs", lambda _: SimpleNamespace(f_fsid=disk), raising=False)
        return source.default_source()

    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(source, "CONTAINER_MARKS", [tmp_path])
    monkeypatch.setattr(source, "MOUNTS", tmp_path / "mounts")
    assert named(1, "ext4") == named(1, "ext4") != named(2, "ext4")
    assert named(1, "tmpfs") == named(2, "tmpfs")


def test_without_a_machine_id_the_source_is_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, **_: tmp_path / "config" / name)
    monkeypatch.setattr("sys.platform", "darwin")
    assert source.default_source() == source.default_source() == (tmp_path / "config/esdocimg-source").read_text()[:-1]
