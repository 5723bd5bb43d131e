"""Signing in and out, and what an operator's tools ask."""

import asyncio
import logging

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client.exposition import choose_encoder

from esdocimg.errors import StoreError
from esdocimg.text import plain
from esdocimg.web.guard import session_cookie
from esdocimg.web.replies import Json, gives
from esdocimg.web.service import Served, Service

logger = logging.getLogger(__name__)
router = APIRouter()

SESSION_SECONDS = 30 * 24 * 3600
HEALTH_SECONDS = 5.0


@router.api_route("/api/session", methods=["POST", "DELETE"], include_in_schema=False)
def session(service: Served, request: Request) -> Response:
    """Trade the token for a cookie, since images and links cannot send a header; or give the cookie up."""
    reply = Json({})
    name, value = session_cookie(service.settings.token)
    value, seconds = (value, SESSION_SECONDS) if request.method == "POST" else ("", 0)
    secure = request.headers.get("origin", "").startswith("https:")
    # With no path, a browser takes this route's folder, whatever a proxy puts before it: RFC 6265, 5.1.4.
    reply.set_cookie(name, value, seconds, path=None, secure=secure, httponly=True, samesite="strict")
    if not value:  # Earlier versions gave a cookie for the whole host, which opens the library too.
        reply.delete_cookie(name, secure=secure)
    return reply


@router.get("/health")
async def health(service: Served) -> Response:
    """200 if the store answers, else 503. It needs no token, so the cause is only in the log."""
    if service.probe is None or service.probe.done():  # Checks that come while the store hangs share one thread.
        service.probe = asyncio.create_task(asyncio.to_thread(_store_answers, service))
    probe = service.probe
    await asyncio.wait([probe], timeout=HEALTH_SECONDS)
    if not (probe.done() and probe.result()):
        raise HTTPException(503, "The store does not answer.")
    return Json({"status": "ok"})


def _store_answers(service: Service) -> bool:
    try:
        service.library.holds()
    except StoreError as error:
        logger.error("The health check failed: %s", plain(service.failure(error)[0].error))
        return False
    return True


@router.get("/metrics", **gives("text/plain"))
def metrics(service: Served, request: Request) -> Response:
    """For Prometheus."""
    encode, media_type = choose_encoder(request.headers.get("accept", ""))
    return Response(encode(service.metrics.registry), media_type=media_type)
