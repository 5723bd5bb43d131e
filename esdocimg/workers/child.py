"""A process to work in, so that a decoder that crashes, hangs or eats memory takes nothing else with it.

It is a fresh interpreter on a pair of pipes. Unlike multiprocessing, that never imports the caller's main module,
so it works from a notebook or a script without a guard. Requests, passwords included, travel over the pipe.
"""

from __future__ import annotations

import faulthandler
import logging
import os
import pickle
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Literal, cast

from PIL import Image

from esdocimg.errors import EsdocimgError, InternalError, UnreadableError
from esdocimg.workers import limits

logger = logging.getLogger(__name__)

Work = Callable[..., Iterator[Any]]
"""A generator function that the child can import. Each yield is a reply, and restarts the clock."""

_START = "import sys; sys.path[:] = sys.argv[2:]; from esdocimg.workers.child import serve; serve(sys.argv[1])"
_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


@dataclass(frozen=True)
class Reply:
    """Each request gets any number of values and then "done" or "failed". After "died" nothing comes."""

    child: Child
    kind: Literal["value", "done", "failed", "died"]
    value: Any
    """For "failed" and "died", an EsdocimgError."""


class Child:
    """Works through requests in order, and puts its replies in `replies`."""

    def __init__(self, replies: SimpleQueue[Reply]) -> None:
        self.replies = replies
        self.heard = time.monotonic()
        self._scratch = Path(tempfile.gettempdir(), f"esdocimg-{secrets.token_hex(12)}")
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, self._scratch, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=dict(os.environ) | dict.fromkeys(_THREAD_SETTINGS, "1"),
            # Ctrl-C is the parent's to handle. Windows ignores the first of these, and only it has the second.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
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

    def call(self, work: Work, *arguments: object) -> Any:
        """The last value of one request, for a child whose `replies` are its own."""
        value = None
        try:
            self.send(work, *arguments)
            while (reply := self.replies.get(timeout=limits.PAGE_SECONDS)).kind == "value":
                value = reply.value
        except Empty:
            self.kill()
            raise too_slow() from None
        except BaseException:
            self.kill()
            raise
        if reply.kind != "done":
            raise reply.value
        return value

    def kill(self) -> None:
        if self.alive:
            with suppress(OSError):
                _kill_tree(self._process.pid)
        self._process.kill()
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):  # A read from a dead share cannot be interrupted.
            self._process.wait(5)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                reply = Reply(self, *pickle.load(pipe))
                self.heard = time.monotonic()
                if isinstance(reply.value, InternalError):
                    logger.error("A worker met a bug in esdocimg.\n%s", reply.value.__notes__[0].rstrip())
                self.replies.put(reply)
        code = self._process.wait()
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        error = UnreadableError(f"the decoder crashed or ran out of memory ({cause})")
        self.replies.put(Reply(self, "died", error))


def _kill_tree(pid: int) -> None:
    """End a child, with any program that it started."""
    if sys.platform == "win32":
        taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/F", "/T", "/PID", str(pid)], stdin=subprocess.DEVNULL, capture_output=True)
    else:
        os.killpg(pid, signal.SIGKILL)


def too_slow() -> UnreadableError:
    return UnreadableError(f"a page took longer than the limit of {limits.PAGE_SECONDS:g} seconds")


@dataclass(frozen=True)
class _Parent:
    pipe: IO[bytes]
    scratch: Path

    def tell(self, reply: bytes) -> None:
        self.pipe.write(reply)
        self.pipe.flush()
        # This ends an orphan that hangs while holding the interpreter's lock, which `_receive` cannot.
        faulthandler.dump_traceback_later(2 * limits.PAGE_SECONDS, exit=True)


_parent: _Parent | None = None


def sign_of_life() -> None:
    """Restart the clock from deep inside a task that has a time limit of its own."""
    if _parent:
        _parent.tell(pickle.dumps(("value", None)))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder. In a child it is always the same, and is removed whichever of child and parent ends first."""
    if _parent:
        _parent.scratch.mkdir(mode=0o700, exist_ok=True)
        yield _parent.scratch
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)


def serve(scratch: str) -> None:
    """The child's whole life."""
    global _parent
    _parent = _Parent(os.fdopen(os.dup(1), "wb"), Path(scratch))
    os.dup2(2, 1)  # A decoder's stray output must not get among the replies.
    # On Windows, loading NumPy hangs while a thread waits on standard input: numpy/numpy#24290.
    pipe = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    _restrain()
    Image.MAX_IMAGE_PIXELS = None  # The readers have a limit of their own.
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive, args=(pipe, requests, _parent.scratch), daemon=True).start()
    while True:
        request = requests.get()
        faulthandler.dump_traceback_later(2 * limits.PAGE_SECONDS, exit=True)
        for reply in _perform(request):
            _parent.tell(reply)
        faulthandler.cancel_dump_traceback_later()


def _perform(request: bytes) -> Iterator[bytes]:
    """The pickled replies to a request."""
    try:
        work, arguments = pickle.loads(request)
        for value in work(*arguments):
            yield pickle.dumps(("value", value), protocol=5)
    except Exception as error:
        yield pickle.dumps(("failed", _blamed(error)))
    else:
        yield pickle.dumps(("done", None))


def _blamed(error: Exception) -> EsdocimgError:
    """Readers name what is wrong with a file, so any other exception is our own fault."""
    if isinstance(error, EsdocimgError):
        return error
    if isinstance(error, MemoryError) or "Insufficient memory" in str(error):  # The second is OpenCV's.
        return UnreadableError("not enough memory to read it")
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    bug = InternalError(f"a bug in esdocimg, not a fault of the file ({cause})")
    bug.add_note("".join(traceback.format_exception(error)))
    return bug


def _receive(pipe: IO[bytes], requests: SimpleQueue[bytes], scratch: Path) -> None:
    """The pipe closes however the parent ends, and the child goes with it."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            _kill_tree(os.getpid())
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
