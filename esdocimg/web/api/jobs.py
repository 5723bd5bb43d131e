"""Start the long jobs. Each answers with the lines of its command's `--json`."""

from typing import Annotated

from fastapi import APIRouter, File, Query, Response, UploadFile

from esdocimg.web import jobs
from esdocimg.web.parameters import FilteredForm, Password, Pictures, Progress, Upload, content
from esdocimg.web.replies import gives
from esdocimg.web.service import Served
from esdocimg.web.streams import MEDIA_TYPE, Lines, in_child

router = APIRouter(prefix="/api")


@router.post("/diff", **gives(MEDIA_TYPE))
def diff(
    service: Served,
    original: Upload,
    duplicate: Annotated[UploadFile, File(alias="copy", description="A scan, photograph or other copy of it.")],
    password: Password = None,
    progress: Progress = False,
    pictures: Pictures = False,
) -> Response:
    """What differs between an original and its copy: a line for each page."""
    return Lines(
        service, in_child(service, jobs.diff, content(original), content(duplicate), password, pictures), progress
    )


@router.post("/duplicates", **gives(MEDIA_TYPE))
def duplicates(
    service: Served,
    filters: FilteredForm,
    loose: Annotated[bool, Query(description="Also join pages with added ink, or too blurry to be sure.")] = False,
    password: Password = None,
    progress: Progress = False,
) -> Response:
    """The sheets that are stored more than once: a line for each group."""
    return Lines(service, in_child(service, jobs.duplicates, loose, password, filters), progress)
