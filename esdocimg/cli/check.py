from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import SOME_FAILED, counted, say, say_json, with_id
from esdocimg.cli.progress import Bar
from esdocimg.errors import StoreError

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def check(
    library: "Library",
    repair: Annotated[bool, option("--repair", "Mend what the store itself or the originals can give again.")] = False,
    password_file: options.PasswordFile = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Read the whole store back, and name what is damaged.

    \b
    Examples:
      esdocimg check
      esdocimg check --repair
    """
    with Bar("Checking", streaming=False) as bar:
        found = library.check(
            repair=repair,
            password=options.pdf_password(password_file),
            workers=workers,
            on_progress=lambda now: bar.update(now.files_done, now.files_total, counted(now.pages_done, "page")),
        )
    for fault in found.faults:
        if as_json:
            say_json(fault.to_json())
        else:
            name = "" if fault.path is None else f"{with_id(fault.path, fault.document)}: "
            label = ("Repaired: ", "green") if fault.repaired else ("Damaged: ", "red")
            say(label, name, fault.problem, f": {fault.note}." if fault.note else ".")
    left = [fault for fault in found.faults if not fault.repaired]
    if not left:
        verdict = "All is sound now." if found.faults else "All is sound."
    elif repair:
        verdict = f"{counted(len(left), 'fault')} could not be repaired."
    else:
        verdict = f"{counted(len(left), 'fault')}; `esdocimg check --repair` mends what can be mended."
    say(f"Read {counted(found.files, 'file')} ({counted(found.pages, 'page')}). {verdict}", err=as_json)
    if left:
        raise typer.Exit(SOME_FAILED if all(fault.path for fault in left) else StoreError.exit_code)
