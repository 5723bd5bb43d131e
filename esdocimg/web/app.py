"""Put the page, the API and their guard together."""

from concurrent.futures import Executor
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from esdocimg.errors import EsdocimgError, UsageError
from esdocimg.library import Library
from esdocimg.web.api import routes
from esdocimg.web.guard import Guard, session_cookie
from esdocimg.web.originals import Originals
from esdocimg.web.replies import Failure, Json

_STATIC = Path(__file__).with_name("static")
_SESSION_SECONDS = 30 * 24 * 3600


def create_app(library: Library, originals: Originals, searchers: Executor, token: str | None) -> FastAPI:
    app = FastAPI(
        title="esdocimg",
        summary="Find the stored page that a photo, scan or screenshot shows.",
        version=version("esdocimg"),
        docs_url=None,  # FastAPI's two viewers load their code from other sites.
        redoc_url=None,
        # This puts the token in the OpenAPI description. The Guard checks it, before any upload is read.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
        responses={"default": {"model": Failure, "description": "The request failed."}},
    )
    app.add_middleware(Guard, token=token)
    app.include_router(routes(library, originals, searchers), prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.post("/api/session", include_in_schema=False)
    def sign_in(request: Request) -> Response:
        """Trade the token for a cookie, since images and links cannot send a header."""
        reply = Json({})
        if token:
            secure = request.headers.get("origin", "").startswith("https:")
            reply.set_cookie(*session_cookie(token), _SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")
        return reply

    @app.exception_handler(HTTPException)
    def refused(_: Request, error: HTTPException) -> Response:
        return Json(Failure(error.detail), error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        return Json(Failure("; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())), 400)

    @app.exception_handler(EsdocimgError)
    def failed(_: Request, error: EsdocimgError) -> Response:
        return Json(Failure(str(error)), 400 if isinstance(error, UsageError) else 503)

    return app
