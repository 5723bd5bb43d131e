"""Import the saved objects through Kibana's HTTP API."""

from __future__ import annotations

import os
import ssl
from collections.abc import Iterable
from dataclasses import dataclass

import urllib3

from esdocimg.errors import StoreError, UsageError
from esdocimg.kibana.address import parse_address
from esdocimg.kibana.lens import Json
from esdocimg.kibana.objects import KIBANA, Site, object_id, saved_objects, to_ndjson

_SECONDS = 60

_REFUSALS = {
    401: "wants a login, or did not accept this one",
    403: "does not let this login import: it needs 'All' on Saved Objects Management in the space",
    404: "has no import API there: check the base path and that the space exists",
    503: "is not ready yet",
}


@dataclass(frozen=True)
class Installed:
    added: tuple[str, ...]
    """The titles of the objects that were written."""
    kept: tuple[str, ...]
    """The titles of those that were already there, and were left alone."""
    dashboard: str
    """A link to the dashboard, or in OpenSearch Dashboards to the saved search."""


def install_objects(
    url: str,
    index: str,
    site: Site = KIBANA,
    *,
    space: str | None = None,
    replace: bool = False,
    api_key: str | None = None,
    user: str | None = None,
    password: str | None = None,
    ca_file: str | os.PathLike[str] | None = None,
) -> Installed:
    """Add the index's data view, saved search and dashboard. A login in the URL comes before the others."""
    address = parse_address(url, space)
    if address.user:
        headers = _login(None, address.user, address.password or password)
    else:
        headers = _login(api_key, user, password)
    objects = saved_objects(index, address.space, site)
    headers["osd-xsrf" if site.opensearch else "kbn-xsrf"] = "true"
    with urllib3.PoolManager(headers=headers, ssl_context=_trust(ca_file), timeout=_SECONDS, retries=False) as pool:
        present = _import(pool, address.url, objects, replace)
        missing = [item for item in objects if item["id"] not in present]
        # One conflict makes Kibana write nothing, although it lists the other objects as successes.
        if present and missing and _import(pool, address.url, missing, replace):
            raise StoreError(f"The objects in Kibana at {address.url} changed during the import. Run it again.")
    app, kind = ("discover", "search") if site.opensearch else ("dashboards", "dashboard")
    return Installed(
        added=_titles(missing),
        kept=_titles(item for item in objects if item["id"] in present),
        dashboard=f"{address.url}/app/{app}#/view/{object_id(kind, index, address.space)}",
    )


def _login(api_key: str | None, user: str | None, password: str | None) -> dict[str, str]:
    if api_key:
        if not (api_key.isascii() and api_key.strip().isprintable()):
            raise UsageError("The API key holds characters that no key has.")
        return {"authorization": f"ApiKey {api_key.strip()}"}
    return urllib3.make_headers(basic_auth=f"{user}:{password or ''}", basic_auth_encoding="utf-8") if user else {}


def _trust(ca_file: str | os.PathLike[str] | None) -> ssl.SSLContext:
    """The cluster's own authority beside the system's, as Kibana often has a public certificate."""
    context = ssl.create_default_context()
    if ca_file:
        # Python 3.13 would refuse the authorities that Elasticsearch made before 2025, which name no key usage.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise UsageError(f"The CA file {ca_file} cannot be read as PEM: {error}") from error
    return context


def _titles(objects: Iterable[Json]) -> tuple[str, ...]:
    return tuple(item["attributes"]["title"] for item in objects)


def _import(pool: urllib3.PoolManager, root: str, objects: list[Json], replace: bool) -> set[str]:
    """The ids that were already there. Any other failure raises."""
    try:
        reply = pool.request(
            "POST",
            f"{root}/api/saved_objects/_import?overwrite={str(replace).lower()}",
            fields={"file": ("esdocimg.ndjson", to_ndjson(objects), "application/ndjson")},
            redirect=False,
        )
    except urllib3.exceptions.HTTPError as error:
        raise StoreError(f"Cannot reach Kibana at {root}: {error.__cause__ or error}") from error
    errors = _answer(reply, root).get("errors", [])
    for failure in errors:
        if (cause := failure["error"])["type"] != "conflict":
            raise StoreError(f"Kibana at {root} refused the {failure['type']}: {cause.get('message', cause['type'])}")
    return {failure["id"] for failure in errors}


def _answer(reply: urllib3.BaseHTTPResponse, root: str) -> Json:
    if reply.status in _REFUSALS:
        raise StoreError(f"Kibana at {root} {_REFUSALS[reply.status]} (HTTP {reply.status}).")
    if target := reply.get_redirect_location():
        raise StoreError(f"Kibana at {root} redirects to {target.partition('?')[0]}. Give its final address.")
    try:
        body = reply.json()
    except ValueError:
        body = None
    if isinstance(body, dict) and reply.status == 200 and "success" in body:
        return body
    if isinstance(body, dict) and "message" in body:
        raise StoreError(f"Kibana at {root} refused the import (HTTP {reply.status}): {body['message']}")
    raise StoreError(f"{root} does not answer as Kibana does (HTTP {reply.status}). Kibana's usual port is 5601.")
