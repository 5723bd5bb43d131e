"""A process to run decoders in, so that one that crashes, hangs or eats memory takes nothing else with it.

It is a fresh interpreter on a pair of pipes. Unlike multiprocessing, that never imports the caller's main module,
so it works from a notebook or a script without a guard. Requests, passwords included, travel over the pipe.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import IO, Any, Literal, cast

from PIL import Image

from esdocimg.errors import UnreadableError
from esdocimg.reading import limits

Work = Callable[..., Iterator[Any]]
"""A generator function that the child can import. Each yield is a reply, and restarts the clock."""

_START = "import sys; sys.path[:] = sys.argv[1:]; from esdocimg.reading.child import serve; serve()"
_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
# Keeps glibc from returning each page's arrays to the system, only to fault them in again for the next page.
_HEAP_SETTINGS = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


@dataclass(frozen=True)
class Reply:
    """Each request gets any number of values and then "done" or "failed". After "died" nothing comes."""

    child: Child
    kind: Literal["value", "done", "failed", "died"]
    value: Any
    """For "failed" and "died", an UnreadableError."""


class Child:
    """Works through requests in order, and puts its replies in `replies`."""

    def __init__(self, replies: SimpleQueue[Reply]) -> None:
        self.replies = replies
        self.heard = time.monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_HEAP_SETTINGS | dict(os.environ) | dict.fromkeys(_THREAD_SETTINGS, "1"),
            start_new_session=True,  # Ctrl-C is the parent's to handle.
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, work: Work, *arguments: object) -> None:
        with suppress(OSError):  # The listener reports the death.
            pickle.dump(pickle.dumps((work, arguments)), self._requests)
            self._requests.flush()

    def kill(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):  # A read from a dead share cannot be interrupted.
            self._process.wait(5)

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                reply = Reply(self, *pickle.load(pipe))
                self.heard = time.monotonic()
                self.replies.put(reply)
        code = self._process.wait()
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        error = UnreadableError(f"the decoder crashed or ran out of memory ({cause})")
        self.replies.put(Reply(self, "died", error))


def too_slow() -> UnreadableError:
    return UnreadableError(f"a page took longer than the limit of {limits.PAGE_SECONDS:g} seconds")


def serve() -> None:
    """The child's whole life."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A decoder's stray output must not get among the replies.
    _restrain()
    Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive, args=(requests,), daemon=True).start()
    while True:
        for reply in _perform(requests.get()):
            pickle.dump(reply, pipe, protocol=5)
            pipe.flush()
        faulthandler.cancel_dump_traceback_later()


def _perform(request: bytes) -> Iterator[tuple[str, object]]:
    def wind_watchdog() -> None:
        """Ends an orphan that hangs while holding the interpreter's lock, which `_receive` cannot."""
        faulthandler.dump_traceback_later(2 * limits.PAGE_SECONDS, exit=True)

    try:
        wind_watchdog()
        work, arguments = pickle.loads(request)
        for value in work(*arguments):
            yield "value", value
            wind_watchdog()
    except UnreadableError as error:
        yield "failed", error
    except MemoryError:
        yield "failed", UnreadableError("not enough memory to read it")
    except Exception as error:
        yield "failed", UnreadableError(" ".join(f"unexpected {type(error).__name__}: {error}".split()))
    else:
        yield "done", None


def _receive(requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and the child goes with it."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _restrain() -> None:
    """Cap the memory, and leave no core dump, which would hold a page and perhaps its password."""
    if sys.platform != "win32":
        import resource

        for name, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, limits.CHILD_BYTES)):
            soft, hard = resource.getrlimit(name)
            if soft == resource.RLIM_INFINITY or soft > most:
                with suppress(ValueError, OSError):
                    resource.setrlimit(name, (most, hard))
