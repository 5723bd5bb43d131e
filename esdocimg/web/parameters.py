"""The parameters that routes share, and the refusal of all that a route would not heed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, get_origin
from urllib.parse import parse_qs, unquote

from fastapi import Depends, File, Form, HTTPException, Query, Request, UploadFile

from esdocimg.errors import UsageError
from esdocimg.filters import Filters, listed_ids, scope_of
from esdocimg.stores.keys import is_absolute
from esdocimg.web import guard

Upload = Annotated[UploadFile, File(description="A photo, scan, screenshot or PDF. It is not kept.")]
Password = Annotated[str | None, Form(description="The password of a locked PDF.")]
Progress = Annotated[bool, Query(description='Add lines of the form {"progress": {"done": 1, "total": 9}}.')]
Pictures = Annotated[bool, Query(description="Add pictures to the lines, as JPEGs in Base64.")]


async def refuse_unknown(request: Request) -> None:
    """A misspelt filter that was passed over would show pages that the caller meant to leave out."""
    _require_utf8(request)
    dependant = request.scope["route"].dependant
    _check((name for name, _ in request.query_params.multi_items()), _declared(dependant, "query_params"), "parameter")
    if fields := list(_declared(dependant, "body_params")):
        _check((name for name, _ in (await request.form()).multi_items()), fields, "form field")


def _exact_query(request: Request) -> dict[str, list[str]]:
    """The parameters, with any bytes that are not UTF-8 escaped as in a file's name. Starlette would replace them."""
    return parse_qs(request.scope["query_string"].decode("latin-1"), True, errors="surrogateescape")


def _require_utf8(request: Request) -> None:
    """Replacing such bytes would make one id of two. Only the filters by tag and by folder take them."""
    given = {"path": [unquote(request.scope["raw_path"], errors="surrogateescape")]}
    raw = () if request.scope["path"].startswith(guard.DOCUMENTS) else ("tag", "under")
    given |= {f"parameter {name!r}": texts for name, texts in _exact_query(request).items() if name not in raw}
    for place, texts in given.items():
        if re.search("[\udc80-\udcff]", "".join(texts)):
            raise UsageError(f"The {place} is not UTF-8.")


def _declared(dependant: Any, place: str) -> Iterator[Any]:
    yield from getattr(dependant, place)
    for inner in dependant.dependencies:
        yield from _declared(inner, place)


def _check(given: Iterable[str], declared: Iterable[Any], noun: str) -> None:
    repeatable = {each.alias: get_origin(each.field_info.annotation) in (tuple, list) for each in declared}
    for name, count in Counter(given).items():
        if name not in repeatable:
            raise UsageError(f"There is no {noun} {name!r} here. This takes {', '.join(repeatable) or 'none'}.")
        if count > 1 and not repeatable[name]:
            raise UsageError(f"The {noun} {name!r} can be given only once.")


async def _filters(
    request: Request,
    tag: Annotated[tuple[str, ...], Query(max_length=20, description="Only pages that have all these tags.")] = (),
    under: Annotated[str | None, Query(description="Only pages of this file, or of files below this folder.")] = None,
    where: Annotated[tuple[str, ...], Query(description="Conditions on fields, such as date>=2024-01-01.")] = (),
    ids: Annotated[tuple[str, ...], Query(alias="id", description="Only pages of these documents.")] = (),
    filter: Annotated[str | None, Query(description="A query in the server's own language, as JSON.")] = None,
) -> Filters:
    exact = _exact_query(request)
    if under is not None and not is_absolute(under := exact["under"][0]):
        raise UsageError("under must be an absolute path, as a hit's is.")
    filters = Filters(tags=exact.get("tag", ()), under=under, where=where, ids=ids or None, filter=filter)
    scope_of(**filters)
    return filters


Filtered = Annotated[Filters, Depends(_filters)]


async def _with_ids(
    request: Request,
    filters: Filtered,
    ids: Annotated[UploadFile | str | None, File(description="More for `id` than a URL holds, one a line.")] = None,
) -> Filters:
    given = (await request.form()).get("ids")  # FastAPI takes an empty list for none, and all pages would pass.
    if given is None:
        return filters
    listed = listed_ids(given if isinstance(given, str) else await given.read(), "the ids")
    return filters | Filters(ids=[*(filters["ids"] or ()), *listed])


FilteredForm = Annotated[Filters, Depends(_with_ids)]


def content(upload: UploadFile) -> bytes:
    if (upload.size or 0) > guard.UPLOAD_LIMIT:
        raise HTTPException(413, guard.TOO_LARGE)
    return upload.file.read()


def fractions(text: str, count: int, name: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(abs(number) < 1000 for number in numbers):
        raise UsageError(f"{name} must be {count} fractions of the page, with commas between them.")
    return numbers
