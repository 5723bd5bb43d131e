"""Turn a Word, PowerPoint or OpenDocument file into a PDF with LibreOffice.

Left to itself, LibreOffice follows a document's links to local files and to the network. So it gets a throwaway profile
that blocks links and macros, a bare environment, and a copy of the file in a folder of its own.
"""

from __future__ import annotations

import io
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from esdocimg.errors import UnreadableError
from esdocimg.reading import limits
from esdocimg.reading.formats import NO_CONVERTER, NotPictureError
from esdocimg.workers.child import scratch_folder, sign_of_life

_HOMES = ("/Applications/LibreOffice.app/Contents/MacOS", r"C:\Program Files\LibreOffice\program")
"""Where it is installed without being put on PATH."""

_SETTINGS = {
    "Common/Security/Scripting": {
        "BlockUntrustedRefererLinks": "true",
        "DisableActiveContent": "true",
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
    },
    # The PDF's pages then have the numbers of the slides and pages.
    "Common/Filter/PDF/Export": {"ExportHiddenSlides": "true", "IsSkipEmptyPages": "false"},
}
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT")
_BEAT_SECONDS = 5


def find_converter() -> str | None:
    return shutil.which("soffice", path=os.pathsep.join([*os.get_exec_path(), *_HOMES]))


def to_pdf(file: BinaryIO, suffix: str) -> BinaryIO:
    if not (program := find_converter()):
        raise NotPictureError(NO_CONVERTER)
    with scratch_folder() as home, tempfile.TemporaryDirectory(dir=home) as folder:
        _write_profile(home / "profile")
        with (given := Path(folder, f"document{suffix}")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        profile = f"-env:UserInstallation={(home / 'profile').as_uri()}"
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        environment |= {"HOME": str(home), "LANG": "C.UTF-8"} | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), folder)
        _run([program, profile, "--headless", "--norestore", "--convert-to", "pdf", given.name], folder, environment)
        if not (made := given.with_suffix(".pdf")).is_file():
            raise UnreadableError("LibreOffice cannot open it: it is locked or damaged, or needs Writer or Impress")
        return io.BytesIO(made.read_bytes())


def _write_profile(folder: Path) -> None:
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{group}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for group, settings in _SETTINGS.items()
        for name, value in settings.items()
    )
    (folder / "user").mkdir(parents=True, exist_ok=True)
    (folder / "user" / "registrymodifications.xcu").write_text(
        f'<?xml version="1.0"?><oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    )


def _run(command: list[str], folder: str, environment: dict[str, str]) -> None:
    deadline = time.monotonic() + limits.CONVERSION_SECONDS
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        while process.returncode is None:
            if (left := deadline - time.monotonic()) < 0:
                process.terminate()  # Unlike a kill, its launcher passes this on.
                raise UnreadableError(
                    f"LibreOffice took longer than the limit of {limits.CONVERSION_SECONDS:g} seconds"
                )
            sign_of_life()
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(left, _BEAT_SECONDS))
