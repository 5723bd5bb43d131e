"""The default source must tell feeders apart, and know a feeder again."""

import shutil
from types import SimpleNamespace

import pytest

from esdocimg.ingest import remove_files, source
from esdocimg.stores.mounts import Mount
from tests.ingest.archive import PLANTED, Archive
from tests.reading.samples import text_pdf


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """What the system tells of itself. It begins as a container that does not know its host."""
    state = SimpleNamespace(host="pod-1", mounts={}, disk=1, id=tmp_path / "machine-id", mark=tmp_path / "mark")
    state.mark.touch()
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr(source, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(source, "MACHINE_ID", state.id)
    monkeypatch.setattr(source, "CONTAINER_MARKS", [state.mark])
    monkeypatch.setattr(source, "mounts", lambda: state.mounts)
    monkeypatch.setattr("socket.gethostname", lambda: state.host)
    monkeypatch.setattr("os.statvfs", lambda _: SimpleNamespace(f_fsid=state.disk), raising=False)
    return state


def test_a_machine_is_named_by_its_id(machine):
    def named(machine_id, host):
        machine.id.write_text(machine_id)
        machine.host = host
        return source.default_source("/data")

    assert named("1", "a") == named("2", "a") != named("2", "b")
    machine.mark.unlink()
    assert named("1", "a") == named("1", "b") != named("2", "a")


def test_dockers_containers_are_named_by_host_and_volume(machine, tmp_path):
    def named(disk, volume, container):
        machine.disk, machine.host = disk, container
        machine.mounts = {
            "/etc/hosts": Mount(f"/containers/{container}/hosts", "ext4", "/dev/sda1"),
            str(tmp_path): Mount(volume, "ext4", "/dev/sda1"),
        }
        return source.default_source(str(tmp_path / "scans"))

    assert named(1, "/srv/a", "c1") == named(1, "/srv/a", "c2")
    assert len({named(1, "/srv/a", "c1"), named(2, "/srv/a", "c1"), named(1, "/srv/b", "c1")}) == 3


def test_without_a_machine_id_the_source_is_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, **_: tmp_path / "config" / name)
    monkeypatch.setattr(source, "sys", SimpleNamespace(platform="darwin"))
    names = {source.default_source("/a"), source.default_source("/b")}
    assert names == {(tmp_path / "config/esdocimg-source").read_text()[:-1]}


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_containers_with_equal_paths_stay_apart_and_are_known_again(store, tmp_path, machine):
    archive = Archive(tmp_path / "data", store)
    archive.plant({"common": 1, "scan": 2, "one": 1}, source=source.default_source(str(archive.folder)))
    first = archive.folder.rename(tmp_path / "first")
    machine.host = "pod-2"
    archive.write("common", (first / "common").read_bytes())
    archive.write("scan", text_pdf(None))
    assert archive.index(source=None) == {"common": "added", "scan": "added"}
    assert sorted(store.totals().sources.values()) == [2, 4]

    shutil.rmtree(archive.folder)
    shutil.copytree(first, archive.folder)
    (archive.folder / "one").unlink()
    machine.host = "pod-1-made-anew"
    assert archive.index(source=None) == {"common": "unchanged", "scan": "unchanged", "one": "removed"}
    machine.host = "pod-1-once-more"
    assert [outcome.pages for outcome in remove_files(store, archive.folder / "scan")] == [2]
    assert sorted(store.totals().sources.values()) == [1, 2]


@pytest.mark.parametrize("now", [None, "new name"])
def test_an_embedded_store_knows_its_files_under_any_name(archive, machine, now):
    machine.mark.unlink()
    machine.id.write_text("1")
    archive.plant({"a": 2, "b": 1, "c": 1}, tags=("tax",), source="container")
    (archive.folder / "c").unlink()
    for dry_run in (True, False):
        assert archive.index(source=now, dry_run=dry_run) == {"a": "unchanged", "b": "unchanged", "c": "removed"}
    totals = archive.store.totals()
    assert (totals.sources, totals.tags) == ({now or "container": 3}, {"tax": 3})
    assert list(archive.store.descriptions(archive.files(None)["a"])) == [PLANTED] * 2


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_an_earlier_name_is_kept_though_every_file_changes(store, tmp_path, machine):
    archive = Archive(tmp_path / "data", store)
    archive.plant({"a": 5, "b": 1, "c": 1}, source="container")
    archive.write("b", text_pdf(None))
    (archive.folder / "c").unlink()
    assert archive.index(source=None) == {"a": "unchanged", "b": "updated", "c": "removed"}
    for name in "ab":
        archive.write(name, text_pdf(None, None))
    if not store.shared:
        machine.host = "made-anew"
    assert archive.index(source=None) == {"a": "updated", "b": "updated"}
    assert store.totals().sources == {"container": 4}
