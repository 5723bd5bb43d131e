"""Search with a picture."""

import asyncio
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from esdocimg.errors import UnreadableError
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.kibana import discover_link
from esdocimg.reading import read_page
from esdocimg.search import query as search
from esdocimg.search.records import SearchResult, Signal
from esdocimg.web import pictures as drawing
from esdocimg.web.api.library import stored
from esdocimg.web.parameters import FilteredForm, Password, Pictures, Progress, Upload, content, fractions
from esdocimg.web.replies import Json, Line, gives
from esdocimg.web.service import Served, Service
from esdocimg.web.streams import MEDIA_TYPE, LineStream, in_turns

router = APIRouter(prefix="/api")


def _query(
    service: Served,
    filters: FilteredForm,
    top: Annotated[int, Query(ge=1, le=50, description="The most hits to return.")] = 5,
    by: Annotated[Signal | None, Query(description="Find the candidates by one signal alone.")] = None,
    min_color: Annotated[float | None, Query(description="Only pages this close in colour.")] = None,
    compare: Annotated[bool, Query(description="If false, only find the page, which is quicker.")] = True,
    text: Annotated[bool, Query(description="Give each hit the words within its corners.")] = False,
    password: Password = None,
) -> search.Query:
    return search.Query(top, service.library.scope(filters), by, min_color, password, compare, text)


Asked = Annotated[search.Query, Depends(_query)]


@router.post(
    "/search",
    response_model=SearchResult,
    responses={422: {"model": SearchResult, "description": "The picture cannot be read; `error` says why."}},
)
async def search_page(
    service: Served,
    request: Request,
    picture: Upload,
    query: Asked,
    page: Annotated[int, Query(ge=1, description="The page to search with, of a file that has several.")] = 1,
) -> Response:
    """Which stored page does the picture show? The answer is that of `esdocimg search --json`."""

    def find() -> Line:
        try:
            return _told(service, query.one_page(service.library.store, content(picture), page), picture.filename)
        except UnreadableError as error:
            return _unreadable(service, error, None, picture.filename)

    answer = await asyncio.wrap_future(service.submit(find))
    request.state.failure = answer.get("error")
    return Json(answer, 422 if "error" in answer else 200)


@router.post("/search/pages", **gives(MEDIA_TYPE))
def search_pages(
    service: Served, picture: Upload, query: Asked, progress: Progress = False, pictures: Pictures = False
) -> Response:
    """The same for every page of a file, a line each."""
    given = content(picture)

    def find() -> Generator[Line, None, None]:
        last = None
        try:
            with closing(query.answers(service.library.store, given)) as answers:
                for last, page, pages in answers:
                    shown = {"picture": drawing.inline(page.read(QUERY_PIXELS))} if pictures else {}
                    yield _told(service, last, picture.filename) | shown
                    yield {"progress": {"done": last.query_page or 1, "total": pages}}
        except UnreadableError as error:
            yield _unreadable(service, error, last, picture.filename)

    return LineStream(service, in_turns(service, find()), progress)


@router.post("/pages/{id}/straightened", **gives("image/jpeg"))
async def straightened(
    service: Served, id: str, picture: Upload, corners: Annotated[str, Query(description="The hit's: x,y,x,y,…")]
) -> Response:
    """The picture as it lies on the page, in the page's frame."""
    numbers = fractions(corners, 8, "corners")

    def draw() -> bytes:
        page, pixels = stored(service, id, "preview", "thumbnail"), read_page(content(picture), 1, QUERY_PIXELS)
        return drawing.jpeg(drawing.straightened(pixels, page, numbers))

    return Response(await asyncio.wrap_future(service.submit(draw)), media_type="image/jpeg")


def _told(service: Service, result: SearchResult, name: str | None) -> Line:
    service.metrics.searched(result)
    line, settings = replace(result, query=name).to_json(), service.settings
    if settings.kibana and result.hits:
        ids = [hit.id for hit in result.hits]
        line["kibana"] = discover_link(
            settings.kibana,
            service.library.index_name,
            ids,
            space=settings.space,
            opensearch=service.library.on_opensearch,
        )
    return line


def _unreadable(service: Service, error: UnreadableError, last: SearchResult | None, name: str | None) -> Line:
    return _told(service, search.failure(b"", error, last), name) | service.failure(error)[0].to_json()
