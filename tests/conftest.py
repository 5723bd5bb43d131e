"""Stores and servers for all the tests.

The tests start OpenSearch themselves, unless ESDOCIMG_TEST_URL names a running Elasticsearch or OpenSearch.
If it is `none`, those that need a server are skipped.
"""

import os
import random
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing

import pytest

from esdocimg.stores import open_store
from tests.servers.cluster import Cluster
from tests.servers.install import NoServerError
from tests.servers.proxy import Proxy, Upstream

SERVERS = ["elasticsearch", "opensearch"]
_RUNNING = pytest.StashKey[Upstream]()


@pytest.fixture(scope="session")
def server_url(request):
    """The real server, with nothing before it."""
    if os.environ.get("ESDOCIMG_TEST_URL") == "none":
        pytest.skip("ESDOCIMG_TEST_URL is none")
    with ExitStack() as stack:
        try:
            url = os.environ.get("ESDOCIMG_TEST_URL", "").rstrip("/") or stack.enter_context(Cluster(quick=True)).url
        except NoServerError as error:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
        request.config.stash[_RUNNING] = stack.enter_context(closing(Upstream(url)))
        yield url


@pytest.fixture(scope="session")
def server(request, server_url):
    """For what the product does not do: `server.json(method, path, body)`."""
    return request.config.stash[_RUNNING]


@pytest.fixture
def proxy(server_url):
    """`proxy.url` passes for Elasticsearch; `proxy.inject` makes it fail."""
    with Proxy(server_url) as running:
        yield running


@pytest.fixture
def index_name(request):
    """A name of this test's own. Indices and templates whose names begin with it are removed afterwards."""
    name = f"esdocimg-test-{uuid.uuid4().hex[:12]}"
    yield name
    if _RUNNING in request.config.stash:
        remove_indices(request.config.stash[_RUNNING], name)


def remove_indices(server, prefix):
    for index in server.json("GET", f"/{prefix}*/_alias"):
        server.json("DELETE", f"/{index}")
    server.json("DELETE", f"/_index_template/{prefix}*")


def _location(request, kind):
    if kind == "embedded":
        return str(request.getfixturevalue("tmp_path") / "store")
    if kind == "elasticsearch":
        return request.getfixturevalue("proxy").url
    return "opensearch+" + request.getfixturevalue("server_url")


@pytest.fixture(params=["embedded", *SERVERS])
def location(request):
    """What to give as `--store`, for each of the three stores."""
    return _location(request, request.param)


@pytest.fixture(params=SERVERS)
def server_location(request):
    return _location(request, request.param)


@pytest.fixture
def store(location, index_name):
    """Each of the three stores, new and empty."""
    with closing(open_store(location, index=index_name, create=True)) as opened:
        yield opened


@pytest.fixture
def in_namespace(tmp_path):
    """Runs a shell script in `tmp_path`, with a store there and with mounts of its own, and gives its output."""
    unshare = ["unshare", "--mount", *([] if sys.platform == "linux" and os.geteuid() == 0 else ["--map-root-user"])]
    probe = [*unshare, "mount", "-t", "tmpfs", "none", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs mount namespaces")

    def run(script):
        script = f'python=$1; esdocimg() {{ "$python" -m esdocimg "$@"; }}\n{script}'
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ESDOCIMG_")}
        environment["ESDOCIMG_STORE"] = str(tmp_path / "store")
        command = [*unshare, "sh", "-c", script, "sh", sys.executable]
        return subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture(scope="session")
def invoice():
    from benchmarks import paperwork

    return paperwork.invoice(random.Random(3), size=12)
