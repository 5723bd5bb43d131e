"""Listen on an address."""

from __future__ import annotations

import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import uvicorn

from esdocimg.errors import MissingIndexError, UsageError
from esdocimg.library import Library
from esdocimg.web.app import create_app
from esdocimg.web.connections import GuardedProtocol
from esdocimg.web.service import ServeSettings, Service
from esdocimg.workers import usable_cores

_MOST_SEARCHES = 8
"""At once, if there are as many cores. The others wait, so memory does not grow with the number of clients."""

_OPEN_FILES = 1024
_FAREWELL_SECONDS = 5
_BACKLOG = 128
"""asyncio accepts this many connections at a go, before any can be dropped."""


@dataclass(frozen=True)
class Listening:
    url: str
    token: str = field(repr=False)
    server: uvicorn.Server
    listener: socket.socket

    def run(self) -> None:
        self.server.run([self.listener])


def serve(
    library: Library,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    allow: Sequence[Path] = (),
    token: str | None = None,
    write_token: str | None = None,
    kibana: str | None = None,
    space: str | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until Ctrl-C. Visitors need `token`, which is made up if it is not given.

    `announce` gets the link to open, which holds a made-up token. Documents can be added and removed only with
    `write_token`. Requests are logged to `esdocimg.web`, at INFO.
    """
    settings = ServeSettings(allow, write_token=write_token, kibana=kibana, space=space)
    if token is not None:
        settings = replace(settings, token=token)
    with listen(library, host, port, settings) as listening, suppress(KeyboardInterrupt):
        # Browsers send a fragment to no server, and put it in no Referer.
        announce(listening.url if token else f"{listening.url}#token={listening.token}")
        listening.run()


@contextmanager
def listen(library: Library, host: str, port: int, settings: ServeSettings) -> Iterator[Listening]:
    if settings.kibana and not library.on_server:
        raise UsageError("Kibana shows only a server's pages. Add --store URL, or leave out --kibana.")
    _allow_open_files()
    with _bind(host, port) as listener, ThreadPoolExecutor(min(usable_cores(), _MOST_SEARCHES)) as searchers:
        address, port = listener.getsockname()[:2]
        service = Service(library, settings, searchers)
        _require_store(library, may_create=settings.write_token is not None)
        config = uvicorn.Config(
            create_app(service),
            http=GuardedProtocol,
            backlog=_BACKLOG,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=_FAREWELL_SECONDS,
        )
        name = socket.gethostname() if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
        yield Listening(f"http://{name}:{port}/", settings.token, uvicorn.Server(config), listener)


def _allow_open_files() -> None:
    """macOS starts a process with a limit of 256, which the connections alone may use up."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, hard))


def _require_store(library: Library, may_create: bool) -> None:
    """A missing store should fail now, not at the first visitor."""
    try:
        library.status()
    except MissingIndexError:
        if not may_create:
            raise
        library.setup()


def _bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise UsageError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from error
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
