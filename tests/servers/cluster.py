"""Start, kill and restart OpenSearch nodes.

with Cluster(nodes=3) as cluster:
    open_store(cluster.location, create=True)
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import urllib3

from tests.servers.install import NoServerError, installed, is_root

NOBODY = 65534
START_SECONDS = 300
AS_SHIPPED = ("-XX:+UseG1GC", "-XX:G1ReservePercent=25", "-XX:InitiatingHeapOccupancyPercent=30")
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
LOGGING = """appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Node:
    def __init__(self, prefix, folder, settings, java_options):
        self.url = f"http://127.0.0.1:{settings['http.port']}"
        self.log = folder / "server.log"
        self.process = None
        self._folder = folder
        home = prefix / "libexec/opensearch"
        for name in ("config", "data", "logs", "tmp"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        paths = {"path.data": str(folder / "data"), "path.logs": str(folder / "logs")}
        (folder / "config/opensearch.yml").write_text(json.dumps(settings | paths))
        (folder / "config/log4j2.properties").write_text(LOGGING)
        if is_root():
            for path in (folder.parent, folder, *folder.iterdir(), *(folder / "config").iterdir()):
                os.chown(path, NOBODY, NOBODY)
        # Running Java directly spares the three other JVMs that the launch script starts first.
        self._command = [
            str(prefix / "lib/jvm/bin/java"),
            *java_options,
            f"-javaagent:{home}/agent/opensearch-agent.jar",
            "--add-modules=jdk.incubator.vector",
            "--enable-native-access=ALL-UNNAMED",
            "-Dlog4j2.disable.jmx=true",
            f"-Djava.io.tmpdir={folder}/tmp",
            f"-Dopensearch.path.home={home}",
            f"-Dopensearch.path.conf={folder}/config",
            "-Dopensearch.distribution.type=tar",
            *("-cp", f"{home}/lib/*", "org.opensearch.bootstrap.OpenSearch"),
        ]

    def start(self):
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if is_root() else {}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **user
            )

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None


class Cluster:
    """Its data goes with it, unless `folder` is given. `quick` trades peak speed for a fast start: not for timing."""

    def __init__(self, nodes=1, *, heap="1g", quick=False, port=None, folder=None):
        prefix = installed()
        self._kept = folder is not None
        self.folder = Path(folder or tempfile.mkdtemp(prefix="esdocimg-server-")).absolute()
        ports = free_ports(2 * nodes)
        http, transport = range(port, port + nodes) if port else ports[:nodes], ports[nodes:]
        names = [f"node-{number}" for number in range(nodes)]
        shared = {"network.host": "127.0.0.1", "cluster.routing.allocation.disk.threshold_enabled": False}
        if nodes == 1:
            shared["discovery.type"] = "single-node"
        else:
            shared["discovery.seed_hosts"] = [f"127.0.0.1:{number}" for number in transport]
            shared["cluster.initial_cluster_manager_nodes"] = names
        java = (f"-Xms{heap}", f"-Xmx{heap}", *(QUICK_START if quick else AS_SHIPPED))
        self.nodes = [
            Node(prefix, self.folder / name, shared | {"node.name": name, "http.port": a, "transport.port": b}, java)
            for name, a, b in zip(names, http, transport, strict=True)
        ]
        self.url = self.nodes[0].url
        self.location = "opensearch+" + ",".join(node.url for node in self.nodes)

    def wait(self, status="yellow"):
        """Until every running node has joined, and the cluster's health is at least `status`."""
        running = [node for node in self.nodes if node.process is not None]
        health = f"/_cluster/health?wait_for_nodes={len(running)}&wait_for_status={status}&timeout=1s"
        deadline = time.monotonic() + START_SECONDS
        for node in running:
            while not _answers(node.url + health):
                if node.process.poll() is not None or time.monotonic() > deadline:
                    raise NoServerError(f"OpenSearch did not come up:\n{node.log.read_text()[-3000:]}")
                time.sleep(0.1)

    def __enter__(self):
        with ExitStack() as stack:
            stack.push(self)
            for node in self.nodes:
                node.start()
            self.wait()
            stack.pop_all()
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()
        if not self._kept:
            shutil.rmtree(self.folder, ignore_errors=True)


def _answers(url):
    try:
        return urllib3.request("GET", url, retries=False, timeout=10).status == 200
    except urllib3.exceptions.HTTPError:
        return False
