"""The data view, saved search and dashboard of one index."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable
from dataclasses import dataclass

from esdocimg.kibana import lens
from esdocimg.kibana.address import parse_page_url
from esdocimg.kibana.lens import Json

_CORE_VERSION = "8.8.0"
_TYPE_VERSIONS = {"index-pattern": "8.0.0", "search": "10.1.0", "dashboard": "10.2.0"}
"""The formats written here. Kibana migrates them on import; without them it would apply every older migration."""
_OPENSEARCH_VERSIONS = {"index-pattern": "7.6.0", "search": "7.9.3"}
"""OpenSearch Dashboards forked from Kibana 7.10, without Lens, and refuses any attribute that came later."""
_OPENSEARCH_ATTRIBUTES = {
    "index-pattern": ("title", "fields", "fieldFormatMap", "sourceFilters"),
    "search": ("title", "description", "columns", "sort", "kibanaSavedObjectMeta"),
}

COLUMNS = ("thumbnail", "path", "page", "tags")
"""What Discover shows of a page."""

_HIDDEN_FIELDS = ("spots", "preview", "words", "record", "filters")
_THUMBNAIL_PIXELS = 140
_ROW_LINES = 7
"""Discover's rows are measured in lines of text; this many hold a thumbnail."""

_CHARTS = (  # name, title, chart, and x, y, width and height on Kibana's grid of 48 columns
    ("pages", "", lens.total("Pages"), (0, 0, 10, 6)),
    ("files", "", lens.total("Files", distinct="file"), (0, 6, 10, 6)),
    ("time", "Pages indexed over time", lens.pages_over_time("indexed"), (10, 0, 38, 12)),
    ("folder", "Pages by folder", lens.pages_by("folder"), (0, 12, 18, 13)),
    ("type", "Pages by file type", lens.pages_by("type"), (18, 12, 10, 13)),
    ("tag", "Pages by tag", lens.pages_by("tags"), (28, 12, 10, 13)),
    ("color", "Pages by colour", lens.pages_by("color_name"), (38, 12, 10, 13)),
)
_TABLE_PLACE = (0, 25, 48, 30)


@dataclass(frozen=True)
class Site:
    """What the objects must fit."""

    opensearch: bool = False
    """Whether they are for OpenSearch Dashboards."""
    page_url: str | None = None
    """The search page, for each row to link to."""


KIBANA = Site()


def object_id(kind: str, index: str, space: str) -> str:
    """Kibana gives an import a random id if another space has its own, so each space gets ids to itself."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"esdocimg:{space}/{index}/{kind}"))


def saved_objects(index: str, space: str, site: Site = KIBANA) -> list[Json]:
    """Each object comes after those that it refers to."""
    view, search = ({"type": kind, "id": object_id(kind, index, space)} for kind in ("index-pattern", "search"))
    parts = {
        "index-pattern": _data_view(index, site),
        "search": _saved_search(index, view, site),
        "dashboard": _dashboard(index, view, search),
    }
    if site.opensearch:
        return [
            {
                "type": kind,
                "id": object_id(kind, index, space),
                "attributes": {name: parts[kind]["attributes"][name] for name in _OPENSEARCH_ATTRIBUTES[kind]},
                "references": parts[kind]["references"],
                "migrationVersion": {kind: version},
            }
            for kind, version in _OPENSEARCH_VERSIONS.items()
        ]
    return [
        {
            "type": kind,
            "id": object_id(kind, index, space),
            **part,
            "coreMigrationVersion": _CORE_VERSION,
            "typeMigrationVersion": _TYPE_VERSIONS[kind],
        }
        for kind, part in parts.items()
    ]


def to_ndjson(objects: Iterable[Json]) -> str:
    return "".join(f"{_packed(item)}\n" for item in objects)


def _packed(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _data_view(index: str, site: Site) -> Json:
    """It has no time field, or Discover would hide all but the last quarter of an hour's pages."""
    image = {
        "type": "img",
        "urlTemplate": "data:image/webp;base64,{{value}}",
        "labelTemplate": "Thumbnail",
        "width": _THUMBNAIL_PIXELS,
        "height": _THUMBNAIL_PIXELS,
    }
    formats: Json = {"thumbnail": {"id": "url", "params": image}}
    if site.page_url:
        address = parse_page_url(site.page_url) + "#/library?page={{value}}"
        formats["id"] = {"id": "url", "params": {"type": "a", "urlTemplate": address, "labelTemplate": "Open the page"}}
    attributes = {
        "title": index,
        "name": index,
        "fields": "[]",
        "fieldFormatMap": _packed(formats),
        "sourceFilters": _packed([{"value": name} for name in _HIDDEN_FIELDS]),
    }
    return {"attributes": attributes, "references": []}


def _saved_search(index: str, view: Json, site: Site) -> Json:
    reference = "kibanaSavedObjectMeta.searchSourceJSON.index"
    source = {"query": {"language": "lucene", "query": "page:*"}, "filter": [], "indexRefName": reference}
    attributes = {
        "title": f"{index}: pages",
        "description": "Stored pages, best first. Paste the query that `esdocimg inspect` prints.",
        "columns": [*COLUMNS, *(["id"] if site.page_url else [])],
        "sort": [["_score", "desc"], ["path", "asc"], ["page", "asc"]],
        "grid": {"columns": {"thumbnail": {"width": _THUMBNAIL_PIXELS + 20}, "page": {"width": 90}}},
        "rowHeight": _ROW_LINES,
        "rowsPerPage": 25,
        "sampleSize": 100,
        "hideChart": True,
        "isTextBasedQuery": False,
        "kibanaSavedObjectMeta": {"searchSourceJSON": _packed(source)},
    }
    return {"attributes": attributes, "references": [{**view, "name": reference}]}


def _dashboard(index: str, view: Json, search: Json) -> Json:
    panels, references = [], []
    for name, title, chart, place in _CHARTS:
        config = {"attributes": {**chart, "references": [{**view, "name": lens.LAYER_REFERENCE}]}}
        panels.append({**_panel("lens", name, place), "title": title, "embeddableConfig": config})
        references.append({**view, "name": f"{name}:{lens.LAYER_REFERENCE}"})
    panels.append({**_panel("search", "table", _TABLE_PLACE), "panelRefName": "panel_table", "embeddableConfig": {}})
    references.append({**search, "name": "table:panel_table"})
    source = {"query": {"language": "kuery", "query": ""}, "filter": []}
    attributes = {
        "title": f"{index}: library",
        "description": "The library's pages by time, folder, type, tag and colour.",
        "panelsJSON": _packed(panels),
        "optionsJSON": _packed({"useMargins": True, "hidePanelTitles": False}),
        "timeRestore": True,
        "timeFrom": "now-1y",
        "timeTo": "now",
        "kibanaSavedObjectMeta": {"searchSourceJSON": _packed(source)},
    }
    return {"attributes": attributes, "references": references}


def _panel(kind: str, name: str, place: tuple[int, int, int, int]) -> Json:
    return {"type": kind, "panelIndex": name, "gridData": {**dict(zip("xywh", place, strict=True)), "i": name}}
