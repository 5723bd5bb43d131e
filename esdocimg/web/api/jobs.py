"""Start the long jobs. Each answers with the lines of its command's `--json`."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, File, Query, Response, UploadFile
from fastapi.responses import StreamingResponse

from esdocimg.arrays import Rgb
from esdocimg.errors import UsageError
from esdocimg.web import jobs
from esdocimg.web.api.library import stored
from esdocimg.web.parameters import FilteredForm, Password, Pictures, Progress, Upload, content, fractions
from esdocimg.web.pictures import part_of
from esdocimg.web.replies import Json, Stream, gives
from esdocimg.web.service import Served, Service
from esdocimg.web.streams import MEDIA_TYPE, LineStream, in_child

router = APIRouter(prefix="/api")

Detach = Annotated[bool, Query(description='Answer at once with {"key": …}, and keep the lines for `/api/job`.')]
Key = Annotated[str, Query(description="What a request with `detach` was answered with.")]
Ignore = Annotated[list[str] | None, Query(description="A `PAGE:BOX` not to compare.")]
EntriesFile = Annotated[UploadFile | None, File(description="JSON that names a form's entries, as for `--entries`.")]


async def _named(uploads: list[UploadFile], role: str) -> list[tuple[str, bytes]]:
    names = (each.filename or f"file {at} of {role}" for at, each in enumerate(uploads, 1))
    return [(name, await asyncio.to_thread(content, each)) for name, each in zip(names, uploads, strict=True)]


def _answer(service: Service, lines: Stream, progress: bool, detach: bool) -> Response:
    """For routes that run on the event loop."""
    if detach:
        return Json({"key": service.detached.start(lines)}, 202)
    return LineStream(service, lines, progress)


@router.get("/job", **gives(MEDIA_TYPE))
async def job_lines(
    service: Served, key: Key, after: Annotated[int, Query(ge=0, description="Leave out so many lines.")] = 0
) -> Response:
    """A detached job's lines so far, and then one with `running` and `progress`, or with `error`."""
    return StreamingResponse(service.detached.get(key).read(after), media_type=MEDIA_TYPE)


@router.delete("/job")
async def end_job(service: Served, key: Key) -> Response:
    """End a detached job, and forget its lines."""
    task = service.detached.get(key).task
    task.cancel()
    await asyncio.wait([task])
    return Json({})


@router.post("/diff", **gives(MEDIA_TYPE))
async def diff(
    service: Served,
    original: Upload,
    duplicate: Annotated[UploadFile, File(alias="copy", description="A scan, photograph or later version of it.")],
    ignore: Ignore = None,
    allow_extra: Annotated[bool, Query(description="Pages that only the copy has are no finding.")] = False,
    downloads: Annotated[bool, Query(description="End on a line with the redline as HTML, in Base64.")] = False,
    password: Password = None,
    progress: Progress = False,
    pictures: Pictures = False,
) -> Response:
    """What differs between an original and its copy: a line for each page."""
    wanted = jobs.Wanted(password, pictures=pictures, ignored=tuple(ignore or ()))
    uploads = await _named([original, duplicate], "the two")
    return LineStream(service, in_child(service, jobs.diff, uploads, allow_extra, downloads, wanted), progress)


@router.post("/sort", **gives(MEDIA_TYPE))
async def sort(
    service: Served,
    stack: Annotated[list[UploadFile], File(description="Scans or photographs, in order.")],
    filters: FilteredForm,
    entries: EntriesFile = None,
    ignore: Ignore = None,
    downloads: Annotated[bool, Query(description="End on lines with the CSV and the split PDFs, in Base64.")] = False,
    skip: Annotated[
        bool, Query(description="Leave out the files that cannot be opened, with a line for each.")
    ] = False,
    password: Password = None,
    progress: Progress = False,
    pictures: Pictures = False,
    detach: Detach = False,
) -> Response:
    """Which stored documents a stack holds: a line for each."""
    wanted = jobs.Wanted(password, filters, pictures, await entries.read() if entries else None, tuple(ignore or ()))
    lines = in_child(service, jobs.sort, await _named(stack, "the stack"), downloads, skip, wanted)
    return _answer(service, lines, progress, detach)


@router.post("/extract", **gives(MEDIA_TYPE))
async def extract(
    service: Served,
    picture: Annotated[list[UploadFile], File(description="Scans or photographs of returned forms.")],
    filters: FilteredForm,
    entries: EntriesFile = None,
    downloads: Annotated[bool, Query(description="End on a line with the CSV, in Base64.")] = False,
    password: Password = None,
    progress: Progress = False,
    pictures: Pictures = False,
    detach: Detach = False,
) -> Response:
    """What was written on each returned form: a line for each page."""
    wanted = jobs.Wanted(password, filters, pictures, await entries.read() if entries else None)
    lines = in_child(service, jobs.extract, await _named(picture, "the forms"), downloads, wanted)
    return _answer(service, lines, progress, detach)


@router.post("/containing", **gives(MEDIA_TYPE))
def containing(
    service: Served,
    filters: FilteredForm,
    picture: Annotated[UploadFile | None, File(description="A stamp, a logo, a figure, a form or a passage.")] = None,
    of: Annotated[str | None, Query(description="In place of a picture, the id of a stored page.")] = None,
    box: Annotated[str | None, Query(description="The part of that page: left,top,right,bottom.")] = None,
    every_page: Annotated[bool, Query(description="Also look at all that the index does not propose.")] = False,
    password: Password = None,
    progress: Progress = False,
) -> Response:
    """Every page that holds what the picture shows: a line for each."""
    sought: bytes | Rgb
    if picture and not (of or box):
        sought = content(picture)
    elif of and box and not picture:
        sought = part_of(stored(service, of, "preview", "thumbnail"), fractions(box, 4, "box"))
    else:
        raise UsageError("Give either the form field picture, or the parameters of and box.")
    wanted = jobs.Wanted(password, filters)
    return LineStream(service, in_child(service, jobs.containing, sought, every_page, wanted), progress)


@router.post("/duplicates", **gives(MEDIA_TYPE))
def duplicates(
    service: Served,
    filters: FilteredForm,
    files: Annotated[bool, Query(description="Group whole files: copies, marked copies, versions, parts.")] = False,
    loose: Annotated[bool, Query(description="Also join pages with added ink, or too blurry to be sure.")] = False,
    password: Password = None,
    progress: Progress = False,
) -> Response:
    """The sheets that are stored more than once: a line for each group."""
    return LineStream(
        service, in_child(service, jobs.duplicates, files, loose, jobs.Wanted(password, filters)), progress
    )
