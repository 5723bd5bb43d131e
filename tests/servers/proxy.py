"""A proxy that lets the Elasticsearch client talk to OpenSearch, logs requests, and fails on demand.

It answers the client's product check on OpenSearch's behalf, which Elastic does not support: it is for tests alone.
"""

import json
import os
import re
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import urllib3


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    def json(self):
        """NDJSON comes as a list."""
        if "ndjson" in self.headers.get("content-type", ""):
            return [json.loads(line) for line in self.body.splitlines()]
        return json.loads(self.body) if self.body else None


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})


@dataclass
class Rule:
    fault: Callable
    pattern: str
    times: float
    skip: int
    fired: int = 0


class Upstream:
    """The real server, whose URL may hold a user and password."""

    def __init__(self, url):
        parsed = urllib3.util.parse_url(url)
        self._url = parsed._replace(auth=None).url.rstrip("/")
        self._login = urllib3.make_headers(basic_auth=unquote(parsed.auth)) if parsed.auth else {}
        self._pool = urllib3.PoolManager(maxsize=32, retries=False, timeout=120)
        self.opensearch = self.json("GET", "/")["version"].get("distribution") == "opensearch"

    def send(self, method, path, headers, body):
        return self._pool.request(method, self._url + path, headers=headers | self._login, body=body or None)

    def json(self, method, path, body=None):
        return self.send(method, path, {"content-type": "application/json"}, body and json.dumps(body)).json()

    def close(self):
        self._pool.clear()


class Proxy:
    """`tls` is a server's SSLContext. With `prefix`, all other paths are 404."""

    def __init__(self, upstream_url, *, tls=None, prefix=""):
        self.requests = []
        self._upstream = Upstream(upstream_url)
        self._prefix = prefix
        self._rules = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        if tls is not None:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}{prefix}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._upstream.close()

    def inject(self, fault, pattern="", *, times=float("inf"), skip=0):
        """Answer requests whose "METHOD /path" has `pattern` in it by `fault(request, forward)`; see faults.py."""
        rule = Rule(fault, pattern, times, skip)
        self._rules.append(rule)
        return rule

    def heal(self):
        self._rules.clear()

    def _answer(self, request):
        if not request.path.startswith(self._prefix + "/"):
            return Reply(404, b"No such page", {"content-type": "text/html"})
        request.path = request.path.removeprefix(self._prefix)
        with self._lock:
            self.requests.append(request)
            _log(request)
            fault = self._fault(request)
        return fault(request, self._forward) if fault else self._forward(request)

    def _fault(self, request):
        for rule in self._rules:
            if rule.fired < rule.times and re.search(rule.pattern, f"{request.method} {request.path}"):
                if rule.skip == 0:
                    rule.fired += 1
                    return rule.fault
                rule.skip -= 1
        return None

    def _forward(self, request):
        headers = {name: request.headers[name] for name in ("accept", "content-type") if name in request.headers}
        if self._upstream.opensearch:
            headers = {name: re.sub(r"vnd\.elasticsearch\+|;.*", "", value) for name, value in headers.items()}
        response = self._upstream.send(request.method, request.path, headers, request.body)
        kept = {"content-type": response.headers.get("content-type", ""), "x-elastic-product": "Elasticsearch"}
        return Reply(response.status, response.data, kept)


def _log(request):
    """Append to ESDOCIMG_REQUEST_LOG, cutting long strings and lists, which add nothing to a request's shape.

    `no_such_query` is what tests give as a user's own wrong query. It is passed on as it is, and is invalid on purpose.
    """
    if (path := os.environ.get("ESDOCIMG_REQUEST_LOG")) and "no_such_query" not in str(request.json()):
        entry = {"method": request.method, "path": request.path, "body": _shortened(request.json())}
        with Path(path).open("a") as log:
            log.write(json.dumps(entry) + "\n")


def _shortened(value):
    if isinstance(value, dict):
        return {name: _shortened(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_shortened(part) for part in value[:20]]
    return value[:400] if isinstance(value, str) else value


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """Clients that time out, or distrust the certificate, hang up."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.answer(Request(self.command, self.path, headers, body))
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in (reply.headers | {"content-length": len(reply.body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        pass
