"""Add, change and remove documents by id. The Guard admits only the token for writing here."""

import asyncio
import tempfile
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response

from esdocimg.errors import MissingDocumentError, UsageError
from esdocimg.ingest import Outcome
from esdocimg.stores.fields import parse_fields
from esdocimg.web.guard import DOCUMENTS
from esdocimg.web.replies import Json
from esdocimg.web.service import Served, Service

router = APIRouter()

_ROUTE = DOCUMENTS + "{id:path}"
_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
_ABSENT = "The library has no document with this id."

Name = Annotated[str | None, Query(description="What to show as its path.")]
Tags = Annotated[tuple[str, ...], Query(description="Tags to give it.")]
Fields = Annotated[tuple[str, ...], Query(description="Fields to give it, each as KEY=VALUE.")]


@router.put(_ROUTE, openapi_extra=_BODY)
async def put_document(
    service: Served, request: Request, id: str, name: Name = None, tag: Tags = (), field: Fields = ()
) -> Response:
    """Store the body under this id, in the place of any document that has it, as `esdocimg add` does."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise UsageError("Send the file itself as the body, and not in a form.")
    fields = parse_fields(list(field))
    with tempfile.TemporaryFile() as body:
        async for chunk in request.stream():
            await asyncio.to_thread(body.write, chunk)
        body.seek(0)
        return await _add(service, file=body, id=id, name=name, tags=tag, fields=fields)


@router.patch(_ROUTE)
async def change_document(
    service: Served,
    id: str,
    name: Name = None,
    tag: Tags = (),
    untag: Annotated[tuple[str, ...], Query(description="Tags to take away.")] = (),
    field: Fields = (),
    unset: Annotated[tuple[str, ...], Query(description="Fields to take away.")] = (),
) -> Response:
    """Change only the name, tags and fields that are given."""
    fields = dict.fromkeys(unset) | parse_fields(list(field))
    try:
        return await _add(service, id=id, name=name, tags=tag, untag=untag, fields=fields)
    except MissingDocumentError:
        raise HTTPException(404, _ABSENT) from None


@router.delete(_ROUTE)
async def delete_document(service: Served, id: str) -> Response:
    """Take the document's pages out of the library."""
    outcomes: list[Outcome] = []
    await service.write(lambda: service.library.remove(ids=[id], on_outcome=outcomes.append))
    if outcomes[0].status == "failed":
        raise outcomes[0].exception or HTTPException(404, _ABSENT)
    return Json(outcomes[0])


async def _add(service: Service, **arguments: Any) -> Response:
    outcome = await service.write(lambda: service.library.add(workers=1, **arguments))
    return Json(outcome, 201 if outcome.status == "added" else 200)
