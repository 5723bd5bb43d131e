"""Browse what the library holds."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Response

from esdocimg.features.preview import decode_preview
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.filters import scope_of
from esdocimg.search.alike import most_alike
from esdocimg.stores.protocol import Part, Scope, StoredPage
from esdocimg.web import listing, pictures
from esdocimg.web.guard import UPLOAD_LIMIT
from esdocimg.web.parameters import Filtered
from esdocimg.web.replies import (
    ColorPage,
    ColorPages,
    File,
    Files,
    Json,
    Overview,
    Page,
    Pages,
    Particulars,
    gives,
)
from esdocimg.web.service import Served, Service

router = APIRouter(prefix="/api")

Count = Annotated[int, Query(ge=1, le=200, description="The most to return.")]
After = Annotated[str | None, Query(description="The `next` of the answer before.")]

_SCREEN = 42


def stored(service: Service, id: str, *parts: Part) -> StoredPage:
    if not (pages := service.library.store.fetch([id], parts)):
        raise HTTPException(404, "The library has no such page. Its file may have been changed or removed.")
    return pages[0]


def _shown(service: Service, page: StoredPage) -> dict[str, Any]:
    link = f"api/pages/{quote(page.id, safe='')}/original#page={page.page}"
    own = {name: getattr(page, name) for name in Page.__annotations__ if name != "original"}
    return own | {"original": link if service.originals.locate(page.path) else None}


@router.get("/library", response_model=Overview)
def overview(service: Served) -> Response:
    """What the library holds."""
    store = service.library.store
    revision, totals = store.revision(), store.totals()
    return Json(Overview(totals.files, totals.pages, totals.tags, store.kinds(), UPLOAD_LIMIT, revision))


@router.get("/files", response_model=Files)
def files(
    service: Served,
    filters: Filtered,
    name: Annotated[
        str, Query(max_length=100, description="Only files whose name holds these words, in any case.")
    ] = "",
    folders: Annotated[bool, Query(description="List each subfolder as one entry.")] = False,
    after: After = None,
    count: Count = _SCREEN,
) -> Response:
    """Files in order of path; with `name` or `folders`, in the natural order of their names, folders first."""
    store, scope, top = service.library.store, scope_of(**filters), None
    if folders:
        top = listing.descend(store, Scope())
        folder = scope.under or top
        scope = replace(scope, under=folder if after or folder == top else listing.descend(store, Scope(under=folder)))
    ordered = listing.by_name if folders or name else listing.by_path
    entries, more = ordered(store, scope, listing.position_of(after), count, named=name, folders=folders)
    listed = [File(**_shown(service, entry.page), folder=entry.folder) for entry in entries]
    return Json(Files(listed, listing.cursor(more), scope.under, top))


@router.get("/pages", response_model=Pages)
def pages(service: Served, filters: Filtered, after: After = None, count: Count = _SCREEN) -> Response:
    """Pages in order of path and number."""
    store = service.library.store
    found = store.positions(scope_of(**filters), listing.position_of(after), count + 1)
    listed = [Page(**_shown(service, page)) for page in store.fetch([each.id for each in found[:count]])]
    return Json(Pages(listed, listing.cursor(found[count - 1] if len(found) > count else None)))


@router.get("/pages/{id}", response_model=Particulars)
def particulars(service: Served, id: str) -> Response:
    """One page."""
    page = stored(service, id)
    obstacle = service.originals.obstacle(service.library.store, page)
    found = Particulars(**_shown(service, page), no_original=obstacle)
    return Json(replace(found, original=None) if obstacle else found)


@router.get("/pages/{id}/colors", response_model=ColorPages)
def similar_colors(service: Served, id: str, filters: Filtered, count: Count = _SCREEN) -> Response:
    """Other pages that pass the colour filter for this one, those that look most alike first."""
    found = most_alike(service.library.store, stored(service, id, "thumbnail"), scope_of(**filters))[:count]
    listed = [ColorPage(**_shown(service, each.page), color=each.color, likeness=each.likeness) for each in found]
    return Json(ColorPages(listed))


@router.get("/pages/{id}/thumbnail", **gives("image/webp"))
def thumbnail(service: Served, id: str) -> Response:
    """A tiny picture of the page."""
    return Response(stored(service, id, "thumbnail").thumbnail, media_type="image/webp")


@router.get("/pages/{id}/picture", **gives("image/jpeg"))
def picture(
    service: Served,
    id: str,
    size: Annotated[int | None, Query(ge=16, le=800, description="Shrink its longer side to so many pixels.")] = None,
) -> Response:
    """A readable picture of the page, made from the store alone."""

    def fetch() -> StoredPage:
        return stored(service, id, "preview", "thumbnail")

    # A tile that is at hand is still not shown once its page is removed.
    jpeg = service.tiles.get(stored(service, id).id, size, fetch) if size else pictures.jpeg(pictures.drawn(fetch()))
    return Response(jpeg, media_type="image/jpeg")


@router.get("/pages/{id}/faithful", **gives("image/jpeg"))
async def faithful(service: Served, id: str) -> Response:
    """The page in no colours but its own: drawn from its original where that is allowed, and else in grey."""

    def draw() -> bytes:
        page = stored(service, id, "preview")
        original = service.originals.read(service.library.store, page, 2 * PAGE_PIXELS)
        return pictures.jpeg(decode_preview(page.preview) if original is None else original)

    return Response(await asyncio.wrap_future(service.submit(draw)), media_type="image/jpeg")


@router.get("/pages/{id}/original", **gives("application/pdf", "image/*", "application/octet-stream"))
def original(service: Served, id: str) -> Response:
    """The page's whole file, if it is in an allowed folder and unchanged since it was indexed."""
    return service.originals.send(service.library.store, stored(service, id))
