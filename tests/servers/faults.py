"""Faults for `Proxy.inject`. Each takes the request and a function that forwards it; None drops the connection."""

import json
import time
from dataclasses import replace

from tests.servers.proxy import Reply


def error(status, kind, reason="injected"):
    """The server's own refusal of a whole request."""
    body = json.dumps({"error": {"type": kind, "reason": reason}, "status": status}).encode()
    return lambda request, forward: Reply(status, body)


def gateway(status):
    """A reverse proxy's error page."""
    return lambda request, forward: Reply(status, b"<html>Something is wrong</html>", {"content-type": "text/html"})


def says(status, body, media_type="application/json"):
    """A gateway's own answer, as Amazon's gives it."""
    return lambda request, forward: Reply(status, body.encode(), {"content-type": media_type})


def drop(request, forward):
    return None


def drop_reply(request, forward):
    """The server does the work, and the client never hears of it."""
    forward(request)


def stall(seconds):
    return lambda request, forward: time.sleep(seconds)


def size_limit(limit):
    return lambda request, forward: gateway(413)(request, forward) if len(request.body) > limit else forward(request)


def edit(change):
    """Pass the real reply's JSON through `change`, which alters it in place."""

    def fault(request, forward):
        reply = forward(request)
        body = json.loads(reply.body)
        change(body)
        return replace(reply, body=json.dumps(body).encode())

    return fault


def reject_items(status=429, kind="es_rejected_execution_exception"):
    """Refuse every second action of a bulk request, and carry out the others."""

    def fault(request, forward):
        actions, lines = [], iter(request.body.splitlines(keepends=True))
        for line in lines:
            actions.append(line if "delete" in json.loads(line) else line + next(lines))
        reply = forward(replace(request, body=b"".join(actions[::2])))
        done = iter(json.loads(reply.body)["items"])
        refused = {"index": {"status": status, "error": {"type": kind, "reason": "injected"}}}
        items = [refused if at % 2 else next(done) for at in range(len(actions))]
        return replace(reply, body=json.dumps({"errors": len(actions) > 1, "items": items}).encode())

    return fault
