"""The HTTP API's routes."""

import asyncio
import io
from concurrent.futures import Executor
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, File, HTTPException, Query, Response, UploadFile
from PIL import Image

from esdocimg.errors import UnreadableError
from esdocimg.features.preview import page_picture
from esdocimg.library import Library
from esdocimg.results import SearchResult
from esdocimg.stores.protocol import ColorFilter, Part, Scope, StoredPage
from esdocimg.web.guard import TOO_LARGE, UPLOAD_LIMIT
from esdocimg.web.originals import Originals
from esdocimg.web.replies import ColorPage, ColorShelf, Json, Overview, Page, Shelf

Tags = Annotated[tuple[str, ...], Query(max_length=20, description="Only pages that have every one of these tags.")]
Count = Annotated[int, Query(ge=1, le=200, description="The most pages to return.")]

_SHELF = 42
_JPEG_QUALITY = 90


def _gives(*media_types: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {name: {} for name in media_types}}}}


def routes(library: Library, originals: Originals, searchers: Executor) -> APIRouter:
    router = APIRouter()

    def stored(id: str, *parts: Part) -> StoredPage:
        if not (pages := library.store.fetch([id], parts)):
            raise HTTPException(404, "The library has no such page.")
        return pages[0]

    def shown(page: StoredPage) -> Page:
        link = f"api/pages/{quote(page.id, safe='')}/original#page={page.page}"
        return Page(
            page.id, page.source, page.path, page.page, page.tags, link if originals.locate(page.path) else None
        )

    @router.post(
        "/search",
        response_model=SearchResult,
        responses={422: {"model": SearchResult, "description": "The picture cannot be read; `error` says why."}},
    )
    async def search(
        picture: Annotated[UploadFile, File(description="A photo, scan, screenshot or PDF. It is not kept.")],
        top: Annotated[int, Query(ge=1, le=50, description="The most hits to return.")] = 5,
        tag: Tags = (),
        page: Annotated[int, Query(ge=1, description="The page to search with, of a file that has several.")] = 1,
    ) -> Response:
        """Which stored page does the picture show? The answer is that of `esdocimg search --json`."""
        if (picture.size or 0) > UPLOAD_LIMIT:
            raise HTTPException(413, TOO_LARGE)

        def find() -> SearchResult:
            try:
                return library.search(picture.file.read(), top=top, tags=tag, page=page)
            except UnreadableError as error:
                return SearchResult(None, error=str(error))

        result = await asyncio.wrap_future(searchers.submit(find))
        return Json(replace(result, query=picture.filename).to_json(), 422 if result.error else 200)

    @router.get("/library", response_model=Overview)
    def overview() -> Response:
        """What the library holds."""
        totals = library.store.totals()
        return Json(Overview(totals.files, totals.pages, totals.tags, UPLOAD_LIMIT))

    @router.get("/pages", response_model=Shelf)
    def browse(tag: Tags = (), after: str | None = None, count: Count = _SHELF) -> Response:
        """Pages in order of path and number."""
        ids = library.store.browse(Scope(tags=tag), after, count + 1)
        pages = [shown(page) for page in library.store.fetch(ids[:count])]
        return Json(Shelf(pages, ids[count - 1] if len(ids) > count else None))

    @router.get("/pages/{id}", response_model=Page)
    def particulars(id: str) -> Response:
        """One page."""
        return Json(shown(stored(id)))

    @router.get("/pages/{id}/colors", response_model=ColorShelf)
    def similar_colors(id: str, tag: Tags = (), count: Count = _SHELF) -> Response:
        """Other pages in colours like this one's, most similar first."""
        scope = Scope(tags=tag, color=ColorFilter(stored(id).color))
        scores = {hit.id: hit.score for hit in library.store.by_color(scope, count + 1) if hit.id != id}
        pages = library.store.fetch(list(scores)[:count])
        return Json(ColorShelf([ColorPage(**vars(shown(page)), color=scores[page.id]) for page in pages]))

    @router.get("/pages/{id}/thumbnail", **_gives("image/webp"))
    def thumbnail(id: str) -> Response:
        """A small picture of the page."""
        return Response(stored(id, "thumbnail").thumbnail, media_type="image/webp")

    @router.get("/pages/{id}/picture", **_gives("image/jpeg"))
    def picture(id: str) -> Response:
        """A readable picture of the page, made from the store alone."""
        page, jpeg = stored(id, "preview", "thumbnail"), io.BytesIO()
        Image.fromarray(page_picture(page.preview, page.thumbnail)).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
        return Response(jpeg.getvalue(), media_type="image/jpeg")

    @router.get("/pages/{id}/original", **_gives("application/pdf", "image/*", "application/octet-stream"))
    def original(id: str) -> Response:
        """The page's whole file, if it is in an allowed folder and unchanged since it was indexed."""
        return originals.send(library.store, stored(id))

    return router
