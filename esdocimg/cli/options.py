"""Options that several commands share."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from esdocimg import environment
from esdocimg.cli.output import note
from esdocimg.errors import UnreadableError, UsageError
from esdocimg.filters import Filters, listed_ids
from esdocimg.stores import Connection
from esdocimg.stores.fields import parse_fields

if TYPE_CHECKING:
    from esdocimg.library import Library

STDIN = "-"
STDIN_BYTES = 1 << 30


def option(name: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(name, help=help, metavar=metavar, **{"show_default": False, **more})


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False)


Ignore = Annotated[
    list[str] | None,
    option(
        "--ignore", "Do not compare this box of the original, as in 2:0.1,0.8,0.5,0.9 or all:0,0.95,1,1.", "PAGE:BOX"
    ),
]
EntriesFile = Annotated[
    Path | None, option("--entries", "A JSON file that names a form's entries, in place of its own fields.", "FILE")
]
Json = Annotated[bool, option("--json", "Print JSON lines.")]
Source = Annotated[
    str | None, option("--source", "The name of this machine in a shared store. [env: ESDOCIMG_SOURCE]", "NAME")
]
DryRun = Annotated[bool, option("--dry-run", "Show the plan, and change nothing.")]
Verbose = Annotated[bool, option("--verbose", "List every file, and why any was skipped.")]
Workers = Annotated[int | None, option("--workers", "How many processes to use. [default: one a core]", "N", min=1)]
Tags = Annotated[list[str] | None, option("--tag", "Give it this tag. May be repeated.", "TAG")]
Untag = Annotated[list[str] | None, option("--untag", "Take this tag away. May be repeated.", "TAG")]
Fields = Annotated[
    list[str] | None, option("--field", "Set this field. May be repeated, and the same key makes a list.", "KEY=VALUE")
]
Unset = Annotated[list[str] | None, option("--unset", "Take this field away. May be repeated.", "KEY")]
StoreLocked = Annotated[
    bool, option("--store-locked", "Agree that the pages of locked PDFs will be readable in the store.")
]
OnePicture = Annotated[str, argument("PICTURE", "A picture or a PDF, or - for standard input.")]
Page = Annotated[int, option("--page", "Which page of PICTURE, if it has several.", "N", min=1, show_default=True)]
Space = Annotated[str | None, option("--space", "The Kibana space.", "NAME")]
Features = Annotated[
    Literal["F1", "F2", "F3", "F4", "F5", "F6", "F7"],
    option("--features", "Which numbers of the colour key to compare.", case_sensitive=False, show_default=True),
]
Threshold = Annotated[float, option("--threshold", "The least colour similarity, up to 1.", "S", show_default=True)]
PasswordFile = Annotated[
    Path | None,
    option("--password-file", "A file with the password of locked PDFs. [env: ESDOCIMG_PDF_PASSWORD]", "FILE"),
]
Index = Annotated[
    str | None, option("--index", "The index in the store. [env: ESDOCIMG_INDEX; default: esdocimg]", "NAME")
]


def pdf_password(file: Path | None) -> str | None:
    if file is None:
        return environment.variable("pdf_password")
    try:
        return file.read_text("utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read the password from {file}: {getattr(error, 'strerror', 'not UTF-8')}.") from None


def given_fields(pairs: list[str] | None, unset: list[str] | None) -> dict[str, object]:
    fields = parse_fields(pairs or [])
    if both := fields.keys() & set(unset or ()):
        raise UsageError(f"The field {min(both)!r} cannot be both set and taken away.")
    return fields | dict.fromkeys(unset or ())


def given_picture(name: str) -> str | bytes:
    if name != STDIN:
        return name
    if sys.stdin.isatty():
        raise UsageError("'-' reads a picture from standard input. Pipe one in, or name a file.")
    content = sys.stdin.buffer.read(STDIN_BYTES + 1)
    if len(content) > STDIN_BYTES:
        raise UsageError("Standard input holds more than 1 GB. Save it to a file and name that.")
    return content


@contextmanager
def reading(name: str) -> Iterator[str | bytes]:
    """The picture that an argument names. If it cannot be read, the error says which it was."""
    try:
        yield given_picture(name)
    except UnreadableError as error:
        raise UnreadableError(f"{name}: {error}") from error


def connection(
    user: Annotated[
        str | None, option("--user", "Log in to the server, with ESDOCIMG_PASSWORD. [env: ESDOCIMG_USER]", "NAME")
    ] = None,
    cloud_id: Annotated[
        str | None, option("--cloud-id", "An Elastic Cloud ID, in place of a URL. [env: ESDOCIMG_CLOUD_ID]", "ID")
    ] = None,
    aws_region: Annotated[
        str | None, option("--aws-region", "Sign requests for Amazon OpenSearch. [env: ESDOCIMG_AWS_REGION]", "NAME")
    ] = None,
    ca_file: Annotated[
        str | None, option("--ca-file", "Trust this certificate authority. [env: ESDOCIMG_CA_FILE]", "FILE")
    ] = None,
    fingerprint: Annotated[
        str | None, option("--fingerprint", "Trust this SHA-256 fingerprint. [env: ESDOCIMG_FINGERPRINT]", "HEX")
    ] = None,
    timeout: Annotated[
        float, option("--timeout", "How long to wait for a server's reply.", "SECONDS", min=0.1, show_default=True)
    ] = Connection.timeout,
) -> Connection:
    return Connection(
        user=user, cloud_id=cloud_id, ca_file=ca_file, fingerprint=fingerprint, timeout=timeout, aws_region=aws_region
    )


def _library(
    server: Connection,
    store: Annotated[
        str | None,
        option(
            "--store",
            "A folder, http(s)://… for Elasticsearch or opensearch+http(s)://…. "
            "[env: ESDOCIMG_STORE; default: a folder in your data directory]",
            "PLACE",
        ),
    ] = None,
    index: Index = None,
) -> "Library":
    from esdocimg.library import Library

    if store == "":
        raise UsageError("--store is empty. Name a folder or a server, or leave the option out.")
    location, server = environment.resolve(store, server)
    name = environment.server_of(location, server)
    if name and not environment.may_log_in(name) and any(map(environment.variable, ("api_key", "password"))):
        note("The credentials in the environment are for the server in ESDOCIMG_STORE, and are not sent to this one.")
    return Library(location, index=index, connection=server)


def _filters(
    tags: Annotated[
        list[str] | None, option("--tag", "Only pages with this tag. Repeat it to require several.", "TAG")
    ] = None,
    under: Annotated[
        str | None, option("--under", "Only pages of this file, or of files below this folder.", "PATH")
    ] = None,
    where: Annotated[
        list[str] | None,
        option("--where", "Only pages whose field is so, or <, <=, > or >= it. May be repeated.", "KEY=VALUE"),
    ] = None,
    ids: Annotated[
        list[str] | None, option("--id", "Only pages of this document. Repeat it for several.", "ID")
    ] = None,
    ids_from: Annotated[
        str | None, option("--ids-from", "The same, with an id a line in this file, or - for standard input.", "FILE")
    ] = None,
    query: Annotated[str | None, option("--filter", "Only pages that pass this query on a server.", "JSON")] = None,
) -> Filters:
    if ids_from is not None:
        ids = [*(ids or ()), *_ids_in(ids_from)]
    return Filters(tags=tags or (), under=under, where=where or (), ids=ids, filter=query)


def _ids_in(name: str) -> list[str]:
    try:
        content = sys.stdin.buffer.read() if name == STDIN else Path(name).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the ids from {name}: {error.strerror}.") from None
    return listed_ids(content, "standard input" if name == STDIN else name)


def supplied_by(maker: Callable[..., Any], at: int = 0) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a function the options of `maker`, and pass it what `maker` makes of them as its argument number `at`."""
    shared = inspect.signature(maker).parameters

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*earlier: Any, **given: Any) -> Any:
            made = maker(**{name: given.pop(name) for name in shared})
            with made if isinstance(made, AbstractContextManager) else nullcontext():
                return function(*earlier, made, **given)

        parameters = [*inspect.signature(function).parameters.values(), *shared.values()]
        del parameters[at]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    return decorate


with_connection = supplied_by(connection)
with_library = supplied_by(with_connection(_library))
"""Adds --store, --index and the server's options to a command, whose first argument is then the Library."""
with_filters = supplied_by(_filters, at=1)
"""Goes below `with_library`. Adds --tag, --where and the like to a command, whose second argument is the Filters."""
