"""Put the page, the API and their guard together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from esdocimg.errors import EsdocimgError
from esdocimg.web.api import documents, jobs, library, operations, search
from esdocimg.web.guard import Guard
from esdocimg.web.monitoring import Monitor
from esdocimg.web.parameters import refuse_unknown
from esdocimg.web.replies import BUG, Failure, refusal
from esdocimg.web.service import Service

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Not from `mimetypes`: the Windows registry may call a script plain text, and the browser then does not run it."""


def create_app(service: Service) -> FastAPI:
    settings = service.settings
    app = FastAPI(
        title="esdocimg",
        summary="Find the stored page that a photo, scan or screenshot shows.",
        version=version("esdocimg"),
        docs_url=None,  # FastAPI's two viewers load their code from other sites.
        redoc_url=None,
        # This puts the token in the OpenAPI description. The Guard checks it, before any upload is read.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"default": {"model": Failure, "description": "The request failed."}},
    )
    app.state.service = service
    app.add_middleware(Guard, token=settings.token, write_token=settings.write_token)
    app.add_middleware(Monitor, metrics=service.metrics, tokens=(settings.token, settings.write_token))
    for routes in (search, library, jobs, documents, operations):
        app.include_router(routes.router, dependencies=[Depends(refuse_unknown)])
    files = {file.relative_to(_STATIC).as_posix(): file for file in _STATIC.rglob("*") if file.suffix in _MEDIA_TYPES}

    @app.api_route("/static/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
    def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name].read_bytes(), media_type=_MEDIA_TYPES[files[name].suffix])

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    def page() -> Response:
        return static("index.html")

    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        return refusal(request, Failure(error.detail), error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        faults = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return refusal(request, Failure(faults), 400)

    @app.exception_handler(EsdocimgError)
    def failed(request: Request, error: EsdocimgError) -> Response:
        return refusal(request, *service.failure(error))

    @app.exception_handler(ClientDisconnect)
    def abandoned(request: Request, _: ClientDisconnect) -> Response:
        return refusal(request, Failure("The upload broke off."), 400)

    @app.exception_handler(Exception)
    def crashed(request: Request, _: Exception) -> Response:
        return refusal(request, BUG, 500)

    return app
