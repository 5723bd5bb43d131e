"""Find LibreOffice, and have it make a PDF of a file.

Left to itself, LibreOffice follows a document's links to local files and to the network. So it gets a throwaway profile
that blocks links and macros, a bare environment, and a copy of the file in a folder of its own.
"""

from __future__ import annotations

import io
import os
import re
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
from esdocimg.reading.office.glyphs import check_glyphs
from esdocimg.reading.office.settling import write_settled
from esdocimg.workers.child import scratch_folder, sign_of_life

_HOMES = ("/Applications/LibreOffice.app/Contents/MacOS", r"C:\Program Files\LibreOffice\program")
"""Where it is installed without being put on PATH."""
_OPT = Path("/opt")
"""The packages for Linux from libreoffice.org go here, into a folder such as libreoffice25.8, and not on PATH."""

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
    """The path of LibreOffice's launcher. One on PATH comes first, then the newest that is installed elsewhere."""
    versions = sorted(_OPT.glob("libreoffice*/program"), key=_version, reverse=True)
    return shutil.which("soffice", path=os.pathsep.join([*os.get_exec_path(), *_HOMES, *map(str, versions)]))


def _version(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.parent.name)]


def to_pdf(file: BinaryIO, suffix: str) -> BinaryIO:
    """Convert an Office file, whose kind LibreOffice knows by `suffix`."""
    if not (program := find_converter()):
        raise NotPictureError(NO_CONVERTER)
    with scratch_folder() as home, tempfile.TemporaryDirectory(dir=home) as folder:
        _write_profile(home / "profile")
        write_settled(file, suffix, given := Path(folder, f"document{suffix}"))
        profile = f"-env:UserInstallation={(home / 'profile').as_uri()}"
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        environment |= {"HOME": str(home), "LANG": "C.UTF-8"} | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), folder)
        # The fonts that a user installs lie there, under the true home.
        environment["XDG_DATA_HOME"] = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111
        _run([program, profile, "--headless", "--norestore", "--convert-to", "pdf", given.name], folder, environment)
        if not (made := given.with_suffix(".pdf")).is_file():
            raise UnreadableError("LibreOffice cannot open it: it is damaged, or needs Writer or Impress")
        check_glyphs(content := made.read_bytes())
        return io.BytesIO(content)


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
                # Unlike a kill, its launcher passes this on. On Windows, a headless soffice.bin ends with its launcher.
                process.terminate()
                raise UnreadableError(
                    f"LibreOffice took longer than the limit of {limits.CONVERSION_SECONDS:g} seconds"
                )
            sign_of_life()
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(left, _BEAT_SECONDS))
