"""What `docker/up` writes for Compose. A stand-in for `docker` keeps the test from starting containers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def copy(tmp_path):
    source = Path(__file__).parents[2] / "docker"
    return shutil.copytree(source, tmp_path.resolve() / "docker", ignore=shutil.ignore_patterns(".env*"))


def up(copy, folder, security="name=seccomp"):
    for name, script in {"docker": f'[ "$1" != info ] || echo "[{security}]"', "id": "echo 1234"}.items():
        (copy / name).write_text(f"#!/bin/sh\n{script}\n")
        (copy / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{copy}:{os.environ['PATH']}"}
    return subprocess.run([copy / "up", folder], cwd=copy.parent, env=environment, capture_output=True, text=True)


def settings(copy):
    return dict(line.split("=", 1) for line in (copy / ".env").read_text().splitlines())


def test_secrets_are_random_private_and_kept(copy):
    (copy.parent / "my $scans #2").mkdir()
    printed = up(copy, ".").stdout
    first = settings(copy)
    required = set(re.findall(r"\$\{(\w+):\?", (copy / "compose.yaml").read_text())) - {"DOCUMENTS"}
    secrets = {first[name] for name in required}
    assert len(secrets) == len(required) == 6
    assert all(re.fullmatch("[0-9a-f]{48}", secret) for secret in secrets)
    assert [secret for secret in secrets if secret in printed] == [first["SEARCH_TOKEN"]]
    assert (copy / ".env").stat().st_mode & 0o077 == 0

    up(copy, "my $scans #2")
    assert settings(copy) == first | {"DOCUMENTS": f"'{copy.parent}/my $scans #2'"}


@pytest.mark.parametrize(("security", "user"), [("name=seccomp", "1234:1234"), ("name=seccomp name=rootless", "0:0")])
def test_the_containers_read_as_the_owner_of_the_documents(copy, security, user):
    up(copy, ".", security)
    assert settings(copy)["DOCUMENTS_USER"] == user


def test_a_missing_folder_starts_nothing(copy):
    assert up(copy, "missing").returncode == 2
    assert not (copy / ".env").exists()
